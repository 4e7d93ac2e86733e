"""CIFAR-10 and CIFAR-100 (Krizhevsky, 2009), from the binary release or from torchvision's folders.

CIFAR-10 is fetched in its binary form, which needs no unpickling, and which torchvision cannot read.
"""

import hashlib
from pathlib import Path
from typing import Any

import numpy as np

from pcprobe.data.batches import Split
from pcprobe.data.download import unpacked
from pcprobe.errors import InputError

URL = "https://www.cs.toronto.edu/~kriz/cifar-10-binary.tar.gz"
ARCHIVE, ARCHIVE_MD5 = "cifar-10-binary.tar.gz", "c32a1d4ab5d03f1284b67883e8d87530"
BINARY, PICKLED = "cifar-10-batches-bin", "cifar-10-batches-py"
CIFAR10_CLASSES = ["airplane", "automobile", "bird", "cat", "deer", "dog", "frog", "horse", "ship", "truck"]
SHA1 = {
    "data_batch_1.bin": "aadd24acce27caa71bf4b10992e9e7b2d74c2540",
    "data_batch_2.bin": "c0ba65cce70568cd57b4e03e9ac8d2a5367c1795",
    "data_batch_3.bin": "1dd00a74ab1d17a6e7d73e185b69dbf31242f295",
    "data_batch_4.bin": "aab85764eb3584312d3c7f65fd2fd016e36a258e",
    "data_batch_5.bin": "26e2849e66a845b7f1e4614ae70f4889ae604628",
    "test_batch.bin": "67eb016db431130d61cd03c7ad570b013799c88c",
}


def cifar10(folder: Path, train: bool) -> Split:
    """`folder` is the batches' own folder or its parent. If it has neither form, they are downloaded."""
    binary = next(
        (each for each in (folder, folder / BINARY) if any((each / n).exists() for n in SHA1)), None
    )
    if binary is None:
        for pickled in (folder, folder / PICKLED):
            if (pickled / "test_batch").exists() or (pickled / "data_batch_1").exists():
                return _split(_unpickled("CIFAR10", pickled, train))
        binary = unpacked(URL, ARCHIVE_MD5, folder / ARCHIVE, BINARY)
    records = np.concatenate([_batch(binary / name) for name in SHA1 if name.startswith("data") == train])
    images = records[:, 1:].reshape(-1, 3, 32, 32)
    return Split(np.stack(list(images.swapaxes(0, 1)), axis=-1), records[:, 0].astype(np.int64))


def _batch(path: Path) -> np.ndarray:
    remedy = f"Take {BINARY}/{path.name} from {URL} and put it at {path}"
    if not path.exists():
        raise InputError(f"{path} is missing. {remedy}")
    content = path.read_bytes()
    if hashlib.sha1(content).hexdigest() != SHA1[path.name]:
        raise InputError(f"{path} is damaged: its checksum is not the official one. {remedy}")
    return np.frombuffer(content, np.uint8).reshape(-1, 3073)


def _cifar100(folder: Path, train: bool) -> Any:
    from torchvision.datasets import CIFAR100

    if not (folder / "meta").exists():
        folder = unpacked(CIFAR100.url, CIFAR100.tgz_md5, folder / CIFAR100.filename, CIFAR100.base_folder)
    return _unpickled("CIFAR100", folder, train)


def cifar100(folder: Path, train: bool) -> Split:
    return _split(_cifar100(folder, train))


def cifar100_classes(folder: Path) -> list[str]:
    return list(_cifar100(folder, train=False).classes)


def _unpickled(name: str, folder: Path, train: bool) -> Any:
    """torchvision's data set. It checks the files too, but does not say which one is wrong."""
    from torchvision import datasets

    source = getattr(datasets, name)
    for file, md5 in (*source.train_list, *source.test_list, [source.meta["filename"], source.meta["md5"]]):
        if not datasets.utils.check_integrity(folder / file, md5):
            raise InputError(
                f"{folder / file} is missing or damaged: only the official file is unpickled. "
                f"Take it from {source.url} and put it there"
            )
    folder = folder.resolve()
    in_this_folder = type(name, (source,), {"base_folder": folder.name})
    return in_this_folder(folder.parent, train)


def _split(dataset: Any) -> Split:
    return Split(np.ascontiguousarray(dataset.data), np.array(dataset.targets, np.int64))
