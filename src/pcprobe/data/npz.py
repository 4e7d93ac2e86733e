"""A user's images, from the arrays in an .npz file."""

import zipfile
import zlib
from pathlib import Path

import numpy as np

from pcprobe.data.arrangement import arranged, held_out_note
from pcprobe.data.depth import Range, as_bytes, require_visible, require_within
from pcprobe.data.images import Images, first_few
from pcprobe.data.pictures import MAX_ARRAY_BYTES, fitted_arrays, require_one_size
from pcprobe.data.settings import MAX_IMAGES, Data, Size
from pcprobe.errors import InputError

ARRAYS = (
    ("x_train", "y_train", "x_test", "y_test"),
    ("train_images", "train_labels", "test_images", "test_labels"),
    ("train_x", "train_y", "test_x", "test_y"),
    ("x_train", "y_train", "x_val", "y_val"),
    ("train_images", "train_labels", "val_images", "val_labels"),
    ("images", "labels", "test_images", "test_labels"),
    ("x", "y", "x_test", "y_test"),
    ("images", "labels"),
    ("x", "y"),
)
"""Images and their labels, then perhaps test images and theirs. The first set that the file has is read."""


def _read_arrays(path: Path) -> tuple[dict[str, np.ndarray], set[str]]:
    """The arrays of one set, in its order, and the names of the others."""
    if not path.is_file():
        raise InputError(f"data_dir: with the source npz it must name the file, and {path} is none")
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_ARRAY_BYTES:
                raise ValueError(f"its arrays are larger than the limit of {MAX_ARRAY_BYTES >> 30} GiB")
        with np.load(path, allow_pickle=False) as file:
            keys = {key.lower(): key for key in file}
            for names in ARRAYS:
                if set(names) <= set(keys):
                    arrays = {keys[name]: np.asarray(file[keys[name]]) for name in names}
                    return arrays, set(file) - set(arrays)
    except (ValueError, EOFError, zipfile.BadZipFile, zlib.error) as error:
        raise InputError(f"{path} cannot be read as an .npz file of numbers: {error}") from error
    wanted = "; or ".join(", ".join(names) for names in ARRAYS)
    raise InputError(f"{path} has the arrays {', '.join(keys.values())}, and needs {wanted}")


def _channels_last(images: np.ndarray, name: str) -> np.ndarray:
    shape = images.shape
    if images.ndim == 3:
        images = images[..., None]
    elif images.ndim == 4 and shape[3] > 4 >= shape[1]:
        images = images.transpose(0, 2, 3, 1)
    if images.ndim != 4 or images.shape[3] > 4 or not images.size or images.dtype.kind not in "buif":
        raise InputError(
            f"{name}: images must be numbers shaped (n, rows, columns[, up to 4 channels]), not {shape}"
        )
    return images


def _in_8_bits(images: np.ndarray, pixel_range: Range | None, name: str) -> np.ndarray:
    """Without a range, white is 255, or 1 if no value is above 1."""
    require_within(images, None if pixel_range else 255, name)
    if pixel_range is None:
        peaks = images.max(axis=(1, 2, 3)).astype(float)
        white = 1 if peaks.max() <= 1 else 255
        if images.dtype == np.uint8 and white == 255:
            return images
        require_visible(peaks, white, f"the images of {name}")
        pixel_range = (0, white)
    result = np.empty(images.shape, np.uint8)
    for n, image in enumerate(images):
        result[n] = as_bytes(image, pixel_range)
    return result


def _labels(labels: np.ndarray, count: int, name: str) -> np.ndarray:
    if labels.dtype.kind not in "buifSU" or (labels.dtype.kind == "f" and not (labels % 1 == 0).all()):
        raise InputError(f"{name}: labels must be whole numbers, names or one-hot rows")
    has_columns = labels.ndim == 2 and labels.shape[1] > 1 and labels.dtype.kind not in "SU"
    if has_columns and np.isin(labels, (0, 1)).all() and (labels.sum(1) == 1).all():
        labels = labels.argmax(1)
    if labels.shape not in ((count,), (count, 1)):
        raise InputError(
            f"{name}: {count} images need one label each, and the labels are shaped {labels.shape}"
        )
    if labels.dtype.kind == "S":
        labels = np.char.decode(labels, "utf-8", "backslashreplace")
    return labels.ravel()


def npz_test_images(path: Path, size: Size, pixel_range: Range | None) -> tuple[np.ndarray, np.ndarray]:
    """The file's test images, or all if it has no split; and their classes."""
    *_, (image_key, images), (label_key, labels) = _read_arrays(path)[0].items()
    name = f"{image_key} in {path}"
    pixels = _channels_last(images, name)
    classes = _labels(labels, len(pixels), f"{label_key} in {path}")
    return fitted_arrays(_in_8_bits(pixels, pixel_range, name), size), classes


def from_npz(data: Data, path: Path) -> Images:
    arrays, unused = _read_arrays(path)
    image_keys, label_keys = list(arrays)[::2], list(arrays)[1::2]
    pixels, labels, notes = {}, [], []
    for image_key, label_key in zip(image_keys, label_keys, strict=True):
        name = f"{image_key} in {path}"
        pixels[name] = _channels_last(arrays[image_key], name)
        labels.append(_labels(arrays[label_key], len(pixels[name]), f"{label_key} in {path}"))
        if pixels[name].shape[3] in (2, 4):
            notes.append(f"The last channel of {image_key} is taken as opacity, and put on white.")
    count = sum(map(len, labels))
    if count > MAX_IMAGES:
        raise InputError(f"{path} has more than the limit of {MAX_IMAGES:,} images")

    if len(image_keys) == 2:
        first_tested = len(labels[0])
        tested = np.arange(count) >= first_tested
        notes.append(f"The training images are {image_keys[0]}, and the test images {image_keys[1]}.")
    else:
        first_tested, tested = 0, None
        notes.append(held_out_note(data.test_share))
    if unused:
        notes.append(f"Arrays that are passed over: {first_few(unused)}.")
    order = arranged(np.concatenate(labels), tested, data.test_share, path)

    parts = {
        name: fitted_arrays(_in_8_bits(each, data.pixel_range, name), data.size)
        for name, each in pixels.items()
    }
    require_one_size({name: each.shape[1:] for name, each in parts.items()})
    channels = max(each.shape[3] for each in parts.values())
    alike = [np.broadcast_to(each, (*each.shape[:3], channels)) for each in parts.values()]
    images = np.concatenate(alike) if len(alike) > 1 else alike[0]
    return Images(*order.splits(images), order.classes, {"index": order.test - first_tested}, notes)
