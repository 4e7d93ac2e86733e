"""MNIST (LeCun, Cortes and Burges) and Fashion-MNIST (Xiao, Rasul and Vollgraf), from their IDX files."""

import gzip
import hashlib
import zlib
from contextlib import suppress
from pathlib import Path

import numpy as np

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


def _content(name: str, url: str, md5: str, path: Path) -> bytes:
    with suppress(OSError, EOFError, zlib.error):
        content = gzip.decompress(path.read_bytes())
        if hashlib.md5(content).hexdigest() == REPACKED.get(name, {}).get(path.name):
            return content
    return gzip.decompress(official(url, md5, path))


def load(name: str, folder: Path, train: bool) -> Split:
    """`name` is torchvision's. The four files are in `folder`, or in torchvision's place under it."""
    import torchvision

    source = getattr(torchvision.datasets, name)
    files = source.resources[:2] if train else source.resources[2:]
    place = folder if any(folder.glob("*-ubyte.gz")) else folder / name / "raw"
    images, labels = (_content(name, source.mirrors[0] + file, md5, place / file) for file, md5 in files)
    pixels = np.frombuffer(images, np.uint8, offset=16).reshape(-1, 28, 28)
    return Split(pixels.copy(), np.frombuffer(labels, np.uint8, offset=8).astype(np.int64))
