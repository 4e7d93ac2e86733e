"""The images of a further test set, at the size and with the labels of the study's own."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageOps

from pcprobe.data.batches import Split
from pcprobe.data.held_out import label_of
from pcprobe.data.images import first_few
from pcprobe.data.npz import npz_test_images
from pcprobe.data.own_files import pictures_under
from pcprobe.data.picture_files import PictureReader
from pcprobe.data.settings import TEST_IMAGES, Data
from pcprobe.data.sources import public_test_images
from pcprobe.data.test_sets import TestSet
from pcprobe.errors import InputError
from pcprobe.files import digest, file_digest

UNFAMILIAR = -1
"""The label of an image that belongs to none of the study's classes."""
CIFAR_C_SHAPE = (5 * TEST_IMAGES["cifar10"], 32, 32, 3)


class Clean(NamedTuple):
    """What a test set must fit: the study's own test images that are evaluated."""

    data: Data
    test: Split
    classes: list[str]
    positions: np.ndarray | None
    """Their places in a public test set."""
    held_out: np.ndarray | None


def files_hash(test_set: TestSet, place: Path) -> str:
    """The value of `sha256`, which must match if it is given."""
    if test_set.source == "folder":
        found = digest({name: file_digest(path) for name, path in _pictures(place).items()})
    elif not (found := file_digest(place) or ""):
        raise InputError(
            f"data_dir: with the source {test_set.source} it must name the file, and {place} is none"
        )
    if test_set.sha256 not in (None, found):
        raise InputError(f"sha256: that of {place} is {found}")
    return found


def _pictures(folder: Path) -> dict[str, Path]:
    if not (pictures := pictures_under(folder)[0]):
        raise InputError(f"data_dir: {folder} holds no pictures")
    return pictures


def _conformed(pixels: np.ndarray, like: np.ndarray) -> np.ndarray:
    """One picture, cropped and resized to the shape of another."""
    if pixels.shape == like.shape:
        return pixels
    rows, columns, channels = like.shape
    picture = Image.fromarray(pixels[..., 0] if pixels.shape[2] == 1 else pixels)
    picture = picture.convert("L" if channels == 1 else "RGB")
    return np.atleast_3d(np.asarray(ImageOps.fit(picture, (columns, rows), Image.Resampling.BILINEAR)))


def _cifar_c(path: Path, severity: int, clean: Clean) -> np.ndarray:
    """Such a file has the whole test set at each severity in turn."""
    assert clean.positions is not None
    try:
        array = np.lib.format.open_memmap(path, mode="r")
    except ValueError as error:
        raise InputError(f"{path} is not a .npy file of images: {error}") from None
    if array.shape != CIFAR_C_SHAPE or array.dtype != np.uint8:
        raise InputError(f"{path} holds {array.dtype} shaped {array.shape}, not uint8 shaped {CIFAR_C_SHAPE}")
    return array[(severity - 1) * len(array) // 5 + clean.positions]


def _labels(names: np.ndarray, clean: Clean) -> np.ndarray:
    distinct, positions = np.unique(names, return_inverse=True)
    # Once classes are held out, a label's number is no longer the source's.
    by_number = not clean.data.held_out_classes
    labels = [label_of(str(name), clean.classes, by_number) for name in distinct]
    if unknown := [str(name) for name, label in zip(distinct, labels, strict=True) if label is None]:
        raise InputError(
            f"it has classes that the study lacks ({first_few(unknown)}). Name its classes as the study does "
            f"({first_few(clean.classes)}), or if it has none of those, give `unfamiliar: true`"
        )
    return np.array(labels, np.int64)[positions]


def _mixed(count: int) -> np.ndarray:
    """Users' images may be sorted by class, and a study takes the first so many."""
    return np.random.RandomState(0).permutation(count)


def _from_source(test_set: TestSet, place: Path, clean: Clean) -> tuple[list[np.ndarray], np.ndarray]:
    """As many pictures as the study evaluates, if there are so many; and each one's class."""
    count, size = len(clean.test.labels), clean.data.size
    if test_set.source == "folder":
        paths = list(_pictures(place).values())
        chosen = [paths[n] for n in _mixed(len(paths))[:count]]
        reader = PictureReader(size, test_set.pixel_range)
        pictures = [reader.read(path) for path in chosen]
        reader.finish()
        return pictures, np.array([path.parent.name for path in chosen])
    if test_set.source == "npz":
        images, names = npz_test_images(place, size, test_set.pixel_range)
        rows = _mixed(len(names))[:count]
        return list(images[rows]), names[rows]
    images, names = public_test_images(str(test_set.source), place, size)
    return list(images[:count]), names[:count]


def shifted(test_set: TestSet, place: Path, clean: Clean) -> Split:
    """A corrupted set has the clean images' rows. Any other has at most as many."""
    if test_set.corruption:
        from pcprobe.data.corruptions import corrupted  # It imports torchvision.

        images = corrupted(clean.test.images, test_set.corruption, test_set.severity or 0)
        return Split(images, clean.test.labels)
    if test_set.sha256:
        files_hash(test_set, place)
    if test_set.source == "cifar-c":
        pictures, labels = list(_cifar_c(place, test_set.severity or 0, clean)), clean.test.labels
    elif test_set.source == "held-out":
        if clean.held_out is None or not len(clean.held_out):
            raise InputError("the held-out classes have no test images")
        pictures = list(clean.held_out[: len(clean.test.labels)])
    else:
        pictures, names = _from_source(test_set, place, clean)
        if not test_set.unfamiliar:
            labels = _labels(names, clean)
    if test_set.is_unfamiliar:
        labels = np.full(len(pictures), UNFAMILIAR)
    return Split(np.stack([_conformed(each, clean.test.images[0]) for each in pictures]), labels)
