"""A study's images, by the name of their source."""

from collections.abc import Callable
from functools import lru_cache
from pathlib import Path

import numpy as np

from pcprobe.data import cifar
from pcprobe.data.batches import Split
from pcprobe.data.own_files import fingerprint
from pcprobe.data.pictures import fitted_arrays
from pcprobe.data.settings import OWN_SOURCES, Data, Size
from pcprobe.errors import InputError

DIGITS_FOR_TESTING = 1200


def _digits(train: bool, size: Size) -> Split:
    """scikit-learn's 8×8 handwritten digits (Alpaydin and Kaynak, UCI), enlarged to `size`."""
    from scipy.ndimage import zoom
    from sklearn.datasets import load_digits

    digits = load_digits()
    part = slice(-DIGITS_FOR_TESTING) if train else slice(-DIGITS_FOR_TESTING, None)
    grey = digits.images[part]
    if size != "native":
        grey = np.stack([zoom(image, size / 8, order=1) for image in grey])
    return Split((grey * (255 / 16)).round().astype(np.uint8), digits.target[part].astype(np.int64))


def _mnist(name: str) -> Callable[[Path, bool], Split]:
    def load(folder: Path, train: bool) -> Split:
        from pcprobe.data import mnist

        return mnist.load(name, folder, train)

    return load


SOURCES = {
    "cifar10": cifar.cifar10,
    "cifar100": cifar.cifar100,
    "fashion-mnist": _mnist("FashionMNIST"),
    "mnist": _mnist("MNIST"),
}


@lru_cache(maxsize=1)
def own_images(data: Data, place: Path) -> tuple[Split, Split, list[str]]:
    """A user's training images, test images and class names."""
    from pcprobe.data import own

    found = (own.from_folder if data.source == "folder" else own.from_npz)(place, data.test_share, data.size)
    if fingerprint(data.source, place) != data.sha256:
        raise InputError(f"{place} has changed since the study was loaded; run the command again")
    return found


def load_split(data: Data, place: Path, train: bool) -> Split:
    if data.source in OWN_SOURCES:
        training, test, _ = own_images(data, place)
        split = training if train else test
    else:
        split = _digits(train, data.size) if data.source == "digits" else SOURCES[data.source](place, train)
        split = Split(fitted_arrays(split.images, data.size), split.labels)
    if train and data.train_images:
        if data.train_images > len(split.labels):
            raise InputError(f"data.train_images: {data.source} has only {len(split.labels)}")
        return Split(*(array[: data.train_images] for array in split))
    return split
