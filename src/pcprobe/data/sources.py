"""A study's images, by the name of their source."""

from pathlib import Path

import numpy as np

from pcprobe.data import cifar10
from pcprobe.data.batches import Split
from pcprobe.errors import InputError
from pcprobe.study.model import TEST_IMAGES, Data

DIGITS_FOR_TESTING = TEST_IMAGES["digits"]


def _digits(_folder: Path, train: bool) -> Split:
    """scikit-learn's 8×8 handwritten digits (Alpaydin and Kaynak, UCI), enlarged to 32×32."""
    from scipy.ndimage import zoom
    from sklearn.datasets import load_digits

    digits = load_digits()
    part = slice(-DIGITS_FOR_TESTING) if train else slice(-DIGITS_FOR_TESTING, None)
    grey = np.stack([zoom(image, 4, order=1) for image in digits.images[part]]) * (255 / 16)
    return Split(grey.round().astype(np.uint8)[..., None].repeat(3, -1), digits.target[part].astype(np.int64))


SOURCES = {"cifar10": cifar10.load, "digits": _digits}


def load_split(data: Data, folder: Path, train: bool) -> Split:
    split = SOURCES[data.source](folder.expanduser(), train)
    if train and data.train_images:
        if data.train_images > len(split.labels):
            raise InputError(f"data.train_images: {data.source} has only {len(split.labels)}")
        return Split(*(array[: data.train_images] for array in split))
    return split
