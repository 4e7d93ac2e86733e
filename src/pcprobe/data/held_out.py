"""Keep some classes out of a study, so that their images are unfamiliar to its networks."""

from collections.abc import Sequence

import numpy as np

from pcprobe.data.batches import Split
from pcprobe.data.images import Images, first_few
from pcprobe.errors import InputError


def label_of(name: str, classes: Sequence[str], by_number: bool = True) -> int | None:
    """By its name, in any letter case; or else by its number, unless classes are named by numbers."""
    folded = [each.strip().casefold() for each in classes]
    if name in classes:
        return classes.index(name)
    if folded.count(name.strip().casefold()) == 1:
        return folded.index(name.strip().casefold())
    is_named_by_numbers = any(each.isdecimal() for each in classes)
    if by_number and name.isdecimal() and int(name) < len(classes) and not is_named_by_numbers:
        return int(name)
    return None


def without_classes(images: Images, names: Sequence[str | int]) -> Images:
    """The other classes are numbered again, in their order."""
    is_held = np.zeros(len(images.classes), bool)
    for name in map(str, names):
        if (label := label_of(name, images.classes)) is None:
            known = first_few(images.classes, 20)
            raise InputError(f"data.held_out_classes: there is no class {name!r}; there are {known}")
        is_held[label] = True
    if (~is_held).sum() < 2:
        raise InputError("data.held_out_classes: at least two classes must be left")
    numbers = np.cumsum(~is_held) - 1

    def kept(split: Split) -> Split:
        rest = split.take(~is_held[split.labels])
        return Split(rest.images, numbers[rest.labels])

    classes, is_unfamiliar = np.array(images.classes), is_held[images.test.labels]
    return Images(
        kept(images.train),
        kept(images.test),
        classes[~is_held].tolist(),
        {key: values[~is_unfamiliar] for key, values in images.origins.items()},
        [*images.notes, f"Held out: {first_few(classes[is_held], 20)}."],
        held_out=images.test.images[is_unfamiliar],
    )
