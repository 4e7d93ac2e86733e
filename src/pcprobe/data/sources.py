"""A study's images, by the name of their source."""

from pathlib import Path

import numpy as np

from pcprobe.data import cifar, mnist
from pcprobe.data.batches import Split
from pcprobe.data.folder import from_folder
from pcprobe.data.held_out import without_classes
from pcprobe.data.images import Images
from pcprobe.data.npz import from_npz
from pcprobe.data.own_files import holds_images
from pcprobe.data.pictures import fitted_arrays
from pcprobe.data.settings import OWN_SOURCES, TEST_IMAGES, Data, Size
from pcprobe.errors import InputError

DIGITS_FOR_TRAINING = 1797 - TEST_IMAGES["digits"]
IN_TORCHVISION = {"mnist": "MNIST", "fashion-mnist": "FashionMNIST"}
FILES = {
    "cifar10": ("test_batch*", "cifar-10-batches-*/test_batch*", cifar.ARCHIVE),
    "cifar100": ("meta", "cifar-100-python/meta", "cifar-100-python.tar.gz"),
} | {source: ("t10k-*.gz", f"{name}/raw/t10k-*.gz") for source, name in IN_TORCHVISION.items()}
"""A folder with any of these has the data set."""


def _digits(train: bool, size: Size) -> Split:
    """scikit-learn's 8×8 handwritten digits (Alpaydin and Kaynak, UCI), enlarged to `size`."""
    from scipy.ndimage import zoom
    from sklearn.datasets import load_digits

    digits = load_digits()
    part = slice(DIGITS_FOR_TRAINING) if train else slice(DIGITS_FOR_TRAINING, None)
    grey = digits.images[part]
    if size != "native":
        grey = np.stack([zoom(image, size / 8, order=1) for image in grey])
    return Split((grey * (255 / 16)).round().astype(np.uint8), digits.target[part].astype(np.int64))


def _first_images(train: Split, data: Data) -> Split:
    if data.train_images and data.train_images > len(train.labels):
        raise InputError(f"data.train_images: {data.source} has only {len(train.labels)}")
    return Split(train.images[: data.train_images], train.labels[: data.train_images])


def _public_split(data: Data, folder: Path, train: bool) -> Split:
    if data.source == "digits":
        split = _digits(train, data.size)
    elif data.source == "cifar10":
        split = cifar.cifar10(folder, train)
    elif data.source == "cifar100":
        split = cifar.cifar100(folder, train)
    else:
        split = mnist.load(IN_TORCHVISION[data.source], folder, train)
    if train:
        split = _first_images(split, data)
    return Split(fitted_arrays(split.images, data.size), split.labels)


def _public_classes(source: str, folder: Path) -> list[str]:
    if source == "digits":
        return list("0123456789")
    if source == "cifar10":
        return cifar.CIFAR10_CLASSES
    if source == "cifar100":
        return cifar.cifar100_classes(folder)
    return mnist.class_names(IN_TORCHVISION[source])


def is_in(source: str, place: Path) -> bool:
    """Whether `place` has the source's files, so that loading them fetches nothing."""
    if source in OWN_SOURCES:
        return holds_images(source, place)
    return source == "digits" or any(any(place.glob(pattern)) for pattern in FILES[source])


def load_images(data: Data, place: Path) -> Images:
    """Both splits. `place` is the study's `data_dir`."""
    if data.held_out_classes:
        whole = load_images(data.model_copy(update={"held_out_classes": None, "train_images": None}), place)
        images = without_classes(whole, data.held_out_classes)
        return images._replace(train=_first_images(images.train, data))
    if data.source in OWN_SOURCES:
        images = from_folder(data, place) if data.source == "folder" else from_npz(data, place)
        return images._replace(train=_first_images(images.train, data))
    train, test = _public_split(data, place, train=True), _public_split(data, place, train=False)
    index = np.arange(len(test.labels))
    if data.source == "digits":
        index += DIGITS_FOR_TRAINING
        note = f"The test images are the last {len(index):,} of scikit-learn's digits."
    else:
        note = f"The split is {data.source}'s own."
    return Images(train, test, _public_classes(data.source, place), {"index": index}, [note])


def public_test_images(source: str, place: Path, size: Size) -> tuple[np.ndarray, np.ndarray]:
    """With the name of each one's class."""
    split = _public_split(Data.model_validate({"source": source, "size": size}), place, train=False)
    return split.images, np.array(_public_classes(source, place))[split.labels]


def load_split(data: Data, place: Path, train: bool) -> Split:
    """The training or the test images alone."""
    if data.source not in OWN_SOURCES and not data.held_out_classes:
        return _public_split(data, place, train)
    images = load_images(data, place)
    return images.train if train else images.test
