"""MNIST (LeCun, Cortes and Burges) and Fashion-MNIST (Xiao, Rasul and Vollgraf), from their IDX files.

torchvision fetches and parses the files. Its data set classes would check no file that they find.
"""

import zlib
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from pcprobe.data.batches import Split
from pcprobe.data.download import official

REPACKED = {
    "FashionMNIST": {
        "train-images-idx3-ubyte.gz": "f4a8712d7a061bf5bd6d2ca38dc4d50a",
        "train-labels-idx1-ubyte.gz": "9018921c3c673c538a1fc5bad174d6f9",
        "t10k-images-idx3-ubyte.gz": "8181f5470baa50b63fa0f6fddb340f0a",
        "t10k-labels-idx1-ubyte.gz": "15d484375f8d13e6eb1aabb0c3f46965",
    }
}
"""The MD5 of each file's content, because Debian's dataset-fashion-mnist compresses it anew."""


def _source(name: str) -> Any:
    from torchvision import datasets

    return getattr(datasets, name)


def _extracted(name: str, path: Path, md5: str, scratch: str) -> str:
    from torchvision.datasets.utils import check_integrity, extract_archive

    content = Path(scratch, path.stem)
    if content_md5 := REPACKED.get(name, {}).get(path.name):
        with suppress(OSError, EOFError, zlib.error):
            extract_archive(path, scratch)
            if check_integrity(content, content_md5):
                return str(content)
    extract_archive(official([mirror + path.name for mirror in _source(name).mirrors], md5, path), scratch)
    return str(content)


def load(name: str, folder: Path, train: bool) -> Split:
    """`name` is torchvision's. The four files are in `folder`, or in torchvision's place under it."""
    from torchvision.datasets.mnist import read_image_file, read_label_file

    resources = _source(name).resources
    files = resources[:2] if train else resources[2:]
    place = folder if any(folder.glob("*-ubyte.gz")) else folder / name / "raw"
    with TemporaryDirectory() as scratch:
        images, labels = (_extracted(name, place / file, md5, scratch) for file, md5 in files)
        return Split(read_image_file(images).numpy(), read_label_file(labels).numpy())


def class_names(name: str) -> list[str]:
    return list(_source(name).classes)
