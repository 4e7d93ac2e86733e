"""Which images a study uses, and how they are batched."""

from typing import Annotated, Literal

from pydantic import Field

from pcprobe.settings import Count, Positive, Settings, Steps

TEST_IMAGES = {
    "cifar10": 10_000,
    "cifar100": 10_000,
    "digits": 1200,
    "fashion-mnist": 10_000,
    "mnist": 10_000,
}
OWN_SOURCES = ("folder", "npz")
Size = Annotated[Count, Field(ge=8, le=1024)] | Literal["native"]


class Data(Settings):
    source: Literal["cifar10", "cifar100", "digits", "fashion-mnist", "mnist", "folder", "npz"]
    """A public data set, or your own images as a `folder` or an `npz` file."""
    size: Size = 32
    """A number crops and resizes each image to an RGB square of that side. `native` keeps the images' own
    size and channels."""
    train_images: Count | None = None
    """Train on only the first so many images."""
    test_share: Positive = Field(0.2, lt=1)
    """The share of each class that is held out for testing, if your images have no split of their own."""
    sha256: str | None = None
    """Of a user's files. It is filled in when the study is loaded, so the plan covers the data."""


class Batching(Settings):
    batch_size: Count = Field(le=8192)
    """Images in each training step."""
    pad: Steps = Field(le=16)
    """Pixels of reflected border, from which each training image is cropped at random."""
    flip: bool
    """Mirror half of the training images, left to right."""
