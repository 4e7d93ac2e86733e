"""A user's images: a folder of them by class, or an .npz file."""

import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from pcprobe.data.batches import Split
from pcprobe.data.own_files import MAX_IMAGES, pictures
from pcprobe.data.pictures import MAX_ARRAY_BYTES, fitted_arrays, read_picture, require_one_size, stacked
from pcprobe.data.settings import Size
from pcprobe.errors import InputError
from pcprobe.progress import Progress

MAX_CLASSES = 1000
TEST_FOLDERS = ("test", "testing", "val", "valid", "validation")
ARRAYS = (
    ("x_train", "y_train", "x_test", "y_test"),
    ("train_images", "train_labels", "test_images", "test_labels"),
    ("images", "labels"),
    ("x", "y"),
)


def _arranged(labels: Any, tested: Any, test_share: float, place: Path) -> tuple[Any, list[Any], list[str]]:
    """Class indices; the training and the test images' positions; and the class names.

    Each class is shuffled and then spread evenly, so that the first so many images have every class in
    proportion. Without `tested`, the last `test_share` of each class is for testing.
    """
    names, indices, counts = np.unique(labels, return_inverse=True, return_counts=True)
    if not 2 <= len(names) <= MAX_CLASSES:
        raise InputError(f"{place} has {len(names)} classes, and there must be 2 to {MAX_CLASSES}")
    random = np.random.default_rng(0)
    if tested is None:
        tested = np.zeros(len(indices), bool)
        for k, count in enumerate(counts):
            tested[random.permutation(np.flatnonzero(indices == k))[: max(1, round(count * test_share))]] = (
                True
            )
    parts = []
    for chosen in (np.flatnonzero(~tested), np.flatnonzero(tested)):
        places = np.empty(len(chosen))
        for k in range(len(names)):
            count = (members := indices[chosen] == k).sum()
            places[members] = (random.permutation(count) + random.random(count)) / max(count, 1)
        parts.append(chosen[places.argsort()])
    for k in np.setdiff1d(indices, indices[parts[0]]):
        raise InputError(f"class {str(names[k])!r} of {place} has no images left for training")
    if not len(parts[1]):
        raise InputError(f"{place} has no test images")
    return indices.astype(np.int64), parts, list(map(str, names))


def _read_each(paths: list[Path], size: Size, folder: Path) -> Iterator[np.ndarray]:
    report = Progress(str(folder), "images")
    for n, path in enumerate(paths):
        report(n, len(paths))
        yield read_picture(path, size)


def from_folder(folder: Path, test_share: float, size: Size) -> tuple[Split, Split, list[str]]:
    """`<class>/…`, or `train/<class>/…` beside `test/<class>/…` (or `val`, if there is no `test`)."""
    found = {tuple(name.split("/")): path for name, path in pictures(folder).items()}
    tops = {parts[0].lower() for parts in found if len(parts) > 1}
    train = next((name for name in ("train", "training") if name in tops), None)
    test = next((name for name in TEST_FOLDERS if name in tops), None)
    # A folder called train that holds pictures, and no classes, is a class: the vehicle.
    divided = any(len(parts) > 2 and parts[0].lower() == train for parts in found)
    found = {parts: path for parts, path in found.items() if len(parts) > 1}
    if divided:
        found = {parts: path for parts, path in found.items() if parts[0].lower() in (train, test)}
        for path in (path for parts, path in found.items() if len(parts) == 2):
            raise InputError(f"{path} is in no class's folder")
    tested = np.array([parts[0].lower() == test for parts in found]) if divided and test else None
    labels, parts, names = _arranged([parts[divided] for parts in found], tested, test_share, folder)
    images = stacked(_read_each(list(found.values()), size, folder), list(map(str, found.values())))
    return Split(images[parts[0]], labels[parts[0]]), Split(images[parts[1]], labels[parts[1]]), names


def _read_arrays(path: Path) -> list[np.ndarray]:
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_ARRAY_BYTES:
                raise ValueError(f"its arrays are larger than the limit of {MAX_ARRAY_BYTES >> 30} GiB")
        with np.load(path, allow_pickle=False) as file:
            keys = {key.lower(): key for key in file}
            for names in ARRAYS:
                if set(names) <= set(keys):
                    return [file[keys[name]] for name in names]
    except (ValueError, EOFError, zipfile.BadZipFile, zlib.error) as error:
        raise InputError(f"{path} cannot be read as an .npz file of numbers: {error}") from error
    wanted = "; or ".join(", ".join(names) for names in ARRAYS)
    raise InputError(f"{path} has the arrays {', '.join(keys.values())}, and needs {wanted}")


def _pixels(images: np.ndarray, path: Path) -> np.ndarray:
    """uint8, channels last, from whole numbers up to 255 or fractions up to 1."""
    if images.ndim == 4 and images.shape[3] > 4 >= images.shape[1]:
        images = images.transpose(0, 2, 3, 1)
    if images.ndim == 4 and images.shape[3] == 1:
        images = images[..., 0]
    if (
        images.ndim not in (3, 4)
        or images.shape[3:] > (4,)
        or not images.size
        or images.dtype.kind not in "buif"
    ):
        raise InputError(
            f"{path}: images must be numbers shaped (n, rows, columns[, channels]), not {images.shape}"
        )
    low, high = images.min(), images.max()
    if not 0 <= low <= high <= 255:
        raise InputError(f"{path}: pixels must run from 0 to 1 or to 255, and these run from {low} to {high}")
    return (
        images
        if images.dtype == np.uint8 and high > 1
        else (images * (255.0 if high <= 1 else 1.0)).round().astype(np.uint8)
    )


def _labels(labels: np.ndarray, count: int, path: Path) -> np.ndarray:
    if (
        labels.ndim == 2
        and labels.shape[1] > 1
        and np.isin(labels, (0, 1)).all()
        and (labels.sum(1) == 1).all()
    ):
        labels = labels.argmax(1)
    if labels.shape not in ((count,), (count, 1)):
        raise InputError(
            f"{path}: {count} images need one label each, and the labels are shaped {labels.shape}"
        )
    if labels.dtype.kind == "f" and not (labels % 1 == 0).all():
        raise InputError(f"{path}: labels must be whole numbers or names")
    return labels.ravel()


def from_npz(path: Path, test_share: float, size: Size) -> tuple[Split, Split, list[str]]:
    arrays = _read_arrays(path)
    pixels = [_pixels(images, path) for images in arrays[::2]]
    if sum(map(len, pixels)) > MAX_IMAGES:
        raise InputError(f"{path} has more than the limit of {MAX_IMAGES:,} images")
    named = [_labels(labels, len(images), path) for images, labels in zip(pixels, arrays[1::2], strict=True)]
    tested = np.arange(sum(map(len, named))) >= len(named[0]) if len(named) == 2 else None
    labels, parts, names = _arranged(np.concatenate(named), tested, test_share, path)
    pixels = [fitted_arrays(each, size) for each in pixels]
    require_one_size({"a training image": pixels[0].shape[1:], "a test image": pixels[-1].shape[1:]})
    channels = max(each.shape[3] for each in pixels)
    images = np.concatenate([np.broadcast_to(each, (*each.shape[:3], channels)) for each in pixels])
    return Split(images[parts[0]], labels[parts[0]]), Split(images[parts[1]], labels[parts[1]]), names
