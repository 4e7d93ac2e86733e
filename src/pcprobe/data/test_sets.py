"""The settings of a study's further test sets. docs/shift.md describes them."""

from collections.abc import Iterator
from pathlib import Path
from typing import Literal

from pydantic import Field

from pcprobe.data.settings import OWN_SOURCES, PixelValue, PublicSource, UserPath
from pcprobe.settings import Coherent

Corruption = Literal["noise", "blur", "contrast", "rotation", "occlusion"]
OWN_FILES = (*OWN_SOURCES, "cifar-c")
CLEAN = "clean"
"""The name of the study's own test images."""


class TestSet(Coherent):
    __test__ = False  # It is no test, whatever pytest makes of its name.

    corruption: Corruption | None = None
    """Corrupt the study's own test images in this way."""
    severity: int | None = Field(None, ge=1, le=5)
    """Of a `corruption`, or of the source `cifar-c`."""
    source: Literal[PublicSource, "folder", "npz", "cifar-c", "held-out"] | None = None
    """Other images: a public test set, your own, a file of CIFAR-10-C, or `data.held_out_classes`."""
    unfamiliar: bool = False
    """Its images belong to none of the study's classes. Held-out classes never do."""
    data_dir: UserPath | None = Field(None, exclude=True)
    """Where its source is, if not in the study's `data_dir`. For `npz` and `cifar-c`, the file."""
    pixel_range: tuple[PixelValue, PixelValue] | None = None
    """As in `data`, for the sources `folder` and `npz`."""
    sha256: str | None = Field(None, pattern="^[0-9a-f]{64}$")
    """The hash of your files. It is filled in when the study is loaded, so that the plan covers them."""

    def _faults(self) -> Iterator[str]:
        if bool(self.corruption) == bool(self.source):
            yield "give a corruption or a source, and not both"
        if self.is_corrupted != bool(self.severity):
            yield "a corruption and the source cifar-c need a severity from 1 to 5, and nothing else has one"
        if self.is_corrupted and self.unfamiliar:
            yield "corrupted images keep their classes, so they cannot be unfamiliar"
        if self.pixel_range and (
            self.source not in OWN_SOURCES or self.pixel_range[0] >= self.pixel_range[1]
        ):
            yield "pixel_range is [black, white], with the smaller first, for the sources folder and npz"
        if self.source in OWN_FILES and not (self.data_dir or self.sha256):
            yield f"the source {self.source} needs a data_dir of its own"

    @property
    def is_corrupted(self) -> bool:
        return bool(self.corruption) or self.source == "cifar-c"

    @property
    def is_unfamiliar(self) -> bool:
        return self.unfamiliar or self.source == "held-out"

    def place(self, default: Path) -> Path:
        return self.data_dir or default
