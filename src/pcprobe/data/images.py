"""A study's images, with what a person needs to check that they were read rightly."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from pcprobe.data.batches import Split

LISTED_CLASSES = 100


class Images(NamedTuple):
    train: Split
    test: Split
    classes: list[str]
    """The name of each label."""
    origins: dict[str, np.ndarray]
    """Where each test image came from: its `file` in a folder, or its `index` in an array."""
    notes: list[str]
    """How the split was made, and what was passed over."""
    held_out: np.ndarray | None = None
    """The test images of the classes that are held out."""

    def counts(self) -> tuple[np.ndarray, np.ndarray]:
        """Of the training and of the test images, by label."""
        train, test = (
            np.bincount(split.labels, minlength=len(self.classes)) for split in (self.train, self.test)
        )
        return train, test

    def summary(self) -> str:
        """The classes, their counts and the split."""
        train, test = self.counts()
        rows, columns, channels = self.train.images.shape[1:]
        width = max(len(name) for name in ["class", *self.classes])
        lines = [
            f"{train.sum():,} training and {test.sum():,} test images of {len(self.classes)} classes, "
            f"each {rows} × {columns} × {channels}",
            f"  label  {'class':{width}}  training     test",
        ]
        for label, name in enumerate(self.classes[:LISTED_CLASSES]):
            lines.append(f"  {label:5}  {name:{width}}  {train[label]:8,}  {test[label]:7,}")
        if len(self.classes) > LISTED_CLASSES:
            lines.append(f"  and {len(self.classes) - LISTED_CLASSES} more classes")
        return "\n".join(lines + self.notes)


def printable(name: str) -> str:
    """A file's name, with any bytes that are not UTF-8 spelled out."""
    return name.encode(errors="surrogateescape").decode(errors="backslashreplace")


def first_few(names: Iterable[str], shown: int = 4) -> str:
    ordered = sorted(names)
    listed = ", ".join(map(printable, ordered[:shown]))
    return listed if len(ordered) <= shown else f"{listed} and {len(ordered) - shown:,} more"
