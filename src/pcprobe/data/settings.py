"""Which images a study uses, and how they are batched."""

from typing import Literal

from pydantic import Field

from pcprobe.settings import Count, Positive, Settings

TEST_IMAGES = {
    "cifar10": 10_000,
    "cifar100": 10_000,
    "digits": 1200,
    "fashion-mnist": 10_000,
    "mnist": 10_000,
}
OWN_SOURCES = ("folder", "npz")


class Data(Settings):
    source: Literal["cifar10", "cifar100", "digits", "fashion-mnist", "mnist", "folder", "npz"]
    train_images: Count | None = None
    test_share: Positive = Field(0.2, lt=1)
    sha256: str | None = None
    """Of a user's files. It is filled in when the study is loaded, so the plan covers the data."""


class Batching(Settings):
    batch_size: Count = Field(le=8192)
    pad: int = Field(ge=0, le=16)
    flip: bool
