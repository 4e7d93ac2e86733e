"""Which images a study uses, and how they are batched."""

import unicodedata
from pathlib import Path, PurePosixPath
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from pcprobe.errors import InputError
from pcprobe.settings import Count, Distinct, Positive, Settings, Steps

TEST_IMAGES = {
    "cifar10": 10_000,
    "cifar100": 10_000,
    "digits": 1200,
    "fashion-mnist": 10_000,
    "mnist": 10_000,
}
PublicSource = Literal["cifar10", "cifar100", "digits", "fashion-mnist", "mnist"]
OWN_SOURCES = ("folder", "npz")
MAX_IMAGES = 300_000
CLASS = "<class>"
Size = Annotated[Count, Field(ge=8, le=1024)] | Literal["native"]


def _class_folders(pattern: str) -> str:
    path = PurePosixPath(unicodedata.normalize("NFC", pattern))
    if path.parts.count(CLASS) != 1 or path.is_absolute() or ".." in path.parts:
        raise ValueError(f"expected a path under data_dir with {CLASS} for the class, such as photos/{CLASS}")
    return str(path)


def _at_home(path: Path) -> Path:
    if "\0" in str(path):
        raise ValueError("a path cannot hold a null character")
    try:
        return path.expanduser()
    except RuntimeError:
        raise ValueError(f"there is no home folder {path.parts[0]}") from None


UserPath = Annotated[Path, AfterValidator(_at_home)]
ClassFolders = Annotated[str, AfterValidator(_class_folders)]
PixelValue = Annotated[float, Field(ge=-1e30, le=1e30)]


class Data(Settings):
    source: Literal[PublicSource, "folder", "npz"]
    """A public data set, or your own images as a `folder` or an `npz` file."""
    size: Size = 32
    """A number crops and resizes each image to an RGB square of that side. `native` keeps the images' own
    size and channels."""
    train_images: Count | None = None
    """Train on only the first so many images."""
    held_out_classes: Annotated[tuple[str | int, ...], Distinct, Field(min_length=1)] | None = None
    """Leave these classes out of training and of the clean test images. A test set can then show them."""
    test_share: Positive = Field(0.2, lt=1)
    """The share of each class that is held out for testing, if your images have no split of their own."""
    train_folders: ClassFolders | None = None
    """Where a `folder`'s training pictures are, such as `2023/<class>`, if their names do not show it."""
    test_folders: ClassFolders | None = None
    """Where its test pictures are, such as `2024/<class>`. It needs `train_folders`."""
    pixel_range: tuple[PixelValue, PixelValue] | None = None
    """The values of black and white in your arrays or in pictures of over 8 bits, such as `[0, 4095]`."""
    sha256: str | None = Field(None, pattern="^[0-9a-f]{64}$")
    """The hash of your images. It is filled in when the study is loaded, so that the plan covers them."""

    @model_validator(mode="after")
    def _keys_fit_the_source(self) -> Self:
        if self.source != "folder" and (self.train_folders or self.test_folders):
            raise ValueError("train_folders and test_folders are only for the source folder")
        if self.test_folders and not self.train_folders:
            raise ValueError("test_folders needs train_folders")
        if self.pixel_range and self.source not in OWN_SOURCES:
            raise ValueError("pixel_range is only for the sources folder and npz")
        if self.pixel_range and self.pixel_range[0] >= self.pixel_range[1]:
            raise ValueError("pixel_range must be [black, white], with the smaller value first")
        return self


def require_test_images(wanted: int, found: int) -> None:
    if wanted > found:
        raise InputError(f"evaluation.images: {wanted} were asked for, but there are {found} test images")


class Batching(Settings):
    batch_size: Count = Field(le=8192)
    """Images in each training step."""
    pad: Steps = Field(default=0, le=16)
    """Pixels of reflected border, from which each training image is cropped at random."""
    flip: bool = False
    """Mirror half of the training images, left to right."""
