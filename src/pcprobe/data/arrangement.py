"""Number a user's classes, and put their images in the order in which a study uses them."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from pcprobe.data.batches import Split
from pcprobe.data.images import first_few, printable
from pcprobe.errors import InputError

MAX_CLASSES = 1000


class Arrangement(NamedTuple):
    classes: list[str]
    labels: np.ndarray
    """Each image's class number, in the source's order."""
    train: np.ndarray
    test: np.ndarray
    """The positions, in the source, of the training and of the test images."""

    def splits(self, images: np.ndarray) -> tuple[Split, Split]:
        train, test = self.train, self.test
        return Split(images[train], self.labels[train]), Split(images[test], self.labels[test])


def held_out_note(test_share: float) -> str:
    return f"There is no test set, so {100 * test_share:g}% of each class is held out (data.test_share)."


def _held_out(labels: np.ndarray, share: float, random: np.random.Generator) -> np.ndarray:
    tested = np.zeros(len(labels), bool)
    for label, count in enumerate(np.bincount(labels)):
        members = random.permutation(np.flatnonzero(labels == label))
        tested[members[: max(1, round(count * share))]] = True
    return tested


def _spread(positions: np.ndarray, labels: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Each class shuffled and spaced evenly, so that the first n images have the classes in proportion."""
    places, chosen = np.empty(len(positions)), labels[positions]
    for label in np.unique(chosen):
        members = chosen == label
        count = members.sum()
        places[members] = (random.permutation(count) + random.random(count)) / count
    return positions[places.argsort()]


def arranged(names: np.ndarray, tested: np.ndarray | None, test_share: float, place: Path) -> Arrangement:
    """`names` has each image's class. Without `tested`, `test_share` of each class is for testing."""
    distinct, labels = np.unique(names, return_inverse=True)
    classes = [printable(str(name)) for name in distinct]
    if not 2 <= len(classes) <= MAX_CLASSES:
        raise InputError(
            f"{place} has {len(classes)} classes ({first_few(classes) or 'no picture is in a folder'}), "
            f"and there must be 2 to {MAX_CLASSES}"
        )
    random = np.random.default_rng(0)
    if tested is None:
        tested, remedy = _held_out(labels, test_share, random), "add some, or lower data.test_share"
    else:
        remedy = "the training and the test images must call each class by the same name"
    train = _spread(np.flatnonzero(~tested), labels, random)
    test = _spread(np.flatnonzero(tested), labels, random)
    if untrained := np.setdiff1d(labels, labels[train]).tolist():
        raise InputError(
            f"class {classes[untrained[0]]!r} of {place} has no images left for training; {remedy}"
        )
    return Arrangement(classes, labels.astype(np.int64), train, test)
