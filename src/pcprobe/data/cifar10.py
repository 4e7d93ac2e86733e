"""CIFAR-10 (Krizhevsky, 2009), from the binary release or from torchvision's folder."""

import hashlib
import io
import tarfile
import urllib.request
from http.client import HTTPException
from pathlib import Path

import numpy as np
from filelock import FileLock

from pcprobe.artefacts.files import write_atomically
from pcprobe.data.batches import Split
from pcprobe.errors import InputError
from pcprobe.progress import Progress

URL = "https://www.cs.toronto.edu/~kriz/cifar-10-binary.tar.gz"
ARCHIVE, ARCHIVE_MD5 = "cifar-10-binary.tar.gz", "c32a1d4ab5d03f1284b67883e8d87530"
BINARY, PICKLED = "cifar-10-batches-bin", "cifar-10-batches-py"
SHA1 = {
    "data_batch_1.bin": "aadd24acce27caa71bf4b10992e9e7b2d74c2540",
    "data_batch_2.bin": "c0ba65cce70568cd57b4e03e9ac8d2a5367c1795",
    "data_batch_3.bin": "1dd00a74ab1d17a6e7d73e185b69dbf31242f295",
    "data_batch_4.bin": "aab85764eb3584312d3c7f65fd2fd016e36a258e",
    "data_batch_5.bin": "26e2849e66a845b7f1e4614ae70f4889ae604628",
    "test_batch.bin": "67eb016db431130d61cd03c7ad570b013799c88c",
}


def load(folder: Path, train: bool) -> Split:
    """`folder` is the batches' own folder or its parent. If it has neither form, they are downloaded."""
    binary = next(
        (each for each in (folder, folder / BINARY) if any((each / n).exists() for n in SHA1)), None
    )
    if binary is None:
        for pickled in (folder, folder / PICKLED):
            if (pickled / "test_batch").exists() or (pickled / "data_batch_1").exists():
                return _from_torchvision(pickled, train)
        binary = _fetch(folder)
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


def _from_torchvision(folder: Path, train: bool) -> Split:
    from torchvision.datasets import CIFAR10
    from torchvision.datasets.utils import check_integrity

    meta = [CIFAR10.meta["filename"], CIFAR10.meta["md5"]]
    for name, md5 in (*CIFAR10.train_list, *CIFAR10.test_list, meta):
        if not check_integrity(folder / name, md5):
            raise InputError(
                f"{folder / name} is missing or damaged: only the official file is unpickled. "
                f"Take it from {CIFAR10.url} and put it there"
            )
    folder = folder.resolve()
    dataset = type("InFolder", (CIFAR10,), {"base_folder": folder.name})(folder.parent, train)
    return Split(np.ascontiguousarray(dataset.data), np.array(dataset.targets, np.int64))


def _fetch(folder: Path) -> Path:
    archive, remedy = folder / ARCHIVE, f"Download {URL} and put it at {folder / ARCHIVE}"
    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(folder / ".download.lock"):
        source = archive if archive.exists() else URL
        try:
            content = archive.read_bytes() if source == archive else _download()
        except (OSError, HTTPException) as error:
            raise InputError(
                f"CIFAR-10 is not in {folder} and could not be fetched ({error}). {remedy}, "
                f"or set the data folder to one that holds {BINARY} or {PICKLED}"
            ) from error
        if hashlib.md5(content).hexdigest() != ARCHIVE_MD5:
            raise InputError(f"{source} is damaged: its checksum is not the official one. {remedy}")
        if not (folder / BINARY / "test_batch.bin").exists():
            # Staged, so that an interrupted extraction is not taken for an incomplete copy.
            staging = folder / f".{BINARY}"
            with tarfile.open(fileobj=io.BytesIO(content)) as members:
                for member in members:
                    name = Path(member.name).name
                    if name in SHA1 and (file := members.extractfile(member)):
                        write_atomically(staging / name, file.read())
            staging.rename(folder / BINARY)
    return folder / BINARY


def _download() -> bytes:
    content, report = bytearray(), Progress("CIFAR-10", "bytes")
    with urllib.request.urlopen(URL, timeout=30) as response:
        while block := response.read(2**20):
            content += block
            report(len(content), int(response.headers.get("Content-Length", len(content))))
    return bytes(content)
