"""Which folders of a user's data set are splits, and which are classes."""

import re
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from pcprobe.data.images import first_few
from pcprobe.data.settings import CLASS
from pcprobe.errors import InputError

Parts = tuple[str, ...]
"""A path under the data set's folder."""

TRAIN_NAMES, TEST_NAMES = ("train", "training"), ("test", "testing", "val", "valid", "validation")
"""The usual names, in order of preference. Others count by their words: `my_train`, `TestSet`."""
ROLES = {
    "train": r"train(ing|val)?",
    "test": r"test(ing)?",
    "validation": r"val|valid|validation|dev|eval|evaluation|holdout",
}


class Layout(NamedTuple):
    train: Parts
    """The path of each class's training pictures, with CLASS in place of its name."""
    test: Parts | None = None
    unlabelled: Parts = ()
    """Test folders that cannot serve, because they have no classes."""
    doubt: str | None = None
    """Why the folders could as well be read another way, and how to say which is meant."""

    def place(self, picture: Parts) -> tuple[str, bool] | None:
        """A picture's class, and whether it is for testing. None if it is passed over."""
        for pattern, tested in ((self.test, True), (self.train, False)):
            if pattern and len(picture) > len(pattern):
                pairs = zip(pattern, picture, strict=False)
                if all(wanted == CLASS or wanted.lower() == part.lower() for wanted, part in pairs):
                    return picture[pattern.index(CLASS)], tested
        return None


def named_layout(train: str, test: str | None, pictures: list[Parts]) -> Layout:
    layout = Layout(tuple(train.split("/")), tuple(test.split("/")) if test else None)
    found = {place[1] for place in map(layout.place, pictures) if place}
    for key, pattern, tested in (("train_folders", train, False), ("test_folders", test, True)):
        if pattern and tested not in found:
            examples = first_few({"/".join(picture[:-1]) or "." for picture in pictures})
            raise InputError(f"data.{key}: no picture is in {pattern}; there are some in {examples}")
    return layout


def _role(name: str) -> str | None:
    words = [word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name)]
    for role, pattern in ROLES.items():
        if any(re.fullmatch(f"({pattern})(set|data)?", word) for word in words):
            return role
    return None


class _Tree:
    """The folders that hold pictures, at any depth."""

    def __init__(self, pictures: Iterable[Parts]) -> None:
        self.folders = {picture[:-1] for picture in pictures}
        self._children: dict[Parts, set[str]] = {}
        for folder in self.folders:
            for depth, name in enumerate(folder):
                self._children.setdefault(folder[:depth], set()).add(name)

    def children(self, folder: Parts) -> set[str]:
        return self._children.get(folder, set())

    def unwrapped(self, folder: Parts, classes: Iterable[str] = ()) -> Parts:
        """Past any folders that only wrap another, as unpacking an archive leaves them."""
        while len(self.children(folder)) == 1:
            (only,) = self.children(folder)
            if only in classes or not self.children((*folder, only)):
                break
            folder = (*folder, only)
        return folder


def _how_to_say(train: Parts, test: Parts | None = None) -> str:
    keys = f"train_folders: {'/'.join(train)}"
    if test:
        keys += f", test_folders: {'/'.join(test)}"
    return f"`data: {{{keys}}}`"


def _doubt_about_classes(tree: _Tree, root: Parts) -> str | None:
    """Splits with unusual names look like classes, but for their names or the folders that they share."""
    classes = sorted(tree.children(root))
    as_they_are = f"If {first_few(classes)} are the classes, write {_how_to_say((*root, CLASS))}"
    inner = {
        (depth, name, folder[len(root)])
        for folder in tree.folders
        if folder[: len(root)] == root
        for depth, name in enumerate(folder[len(root) + 1 :])
    }
    counts = Counter((depth, name) for depth, name, _ in inner)
    for level in sorted({depth for depth, _ in counts}):
        shared = sorted(name for (depth, name), count in counts.items() if depth == level and count > 1)
        if len(shared) < 2:
            continue
        if all(map(_role, shared)):
            train, test = sorted(shared, key=lambda name: _role(name) != "train")[:2]
            example = _how_to_say((*root, CLASS, train), (*root, CLASS, test))
        else:
            example = _how_to_say((*root, classes[0], CLASS), (*root, classes[1], CLASS))
        return (
            f"{first_few(classes)} have the same folders inside ({first_few(shared)}), so either could be "
            f"the classes. Say where the training and the test pictures are, as in {example}. {as_they_are}"
        )
    roles = [role for role in map(_role, classes) if role]
    if "train" in roles and len(roles) > len(classes) / 2:
        return (
            f"{first_few(classes)} are named like splits, but have no folder for each class. "
            f"Arrange the pictures as train/{CLASS}/ and test/{CLASS}/. {as_they_are}"
        )
    return None


def _named(names: Iterable[str], usual: Parts) -> list[str]:
    return [name for wanted in usual for name in sorted(names) if name.lower() == wanted]


def _training_folder(tree: _Tree, root: Parts) -> str | None:
    """A folder called train that holds pictures, and no classes, is itself a class: the vehicle."""
    tops = tree.children(root)
    candidates = [name for name in tops if _role(name) == "train" and tree.children((*root, name))]
    if usual := _named(candidates, TRAIN_NAMES):
        return usual[0]
    has_test = any(_role(name) in ("test", "validation") for name in tops)
    return candidates[0] if len(candidates) == 1 and has_test else None


def guessed_layout(pictures: Iterable[Parts]) -> Layout:
    """A folder for each class, or a training and a test folder that each have one."""
    tree = _Tree(pictures)
    root = tree.unwrapped(())
    training = _training_folder(tree, root)
    if training is None:
        return Layout((*root, CLASS), doubt=_doubt_about_classes(tree, root))

    train = tree.unwrapped((*root, training))
    classes, others = tree.children(train), sorted(tree.children(root) - {training})
    inside = {name: tree.unwrapped((*root, name), classes) for name in others}
    tests = [name for name in others if _role(name) in ("test", "validation")]
    # Unlabelled pictures lie in the test folder itself, or in one folder such as test/images/.
    labelled = [name for name in tests if len(found := tree.children(inside[name])) > 1 or found & classes]
    unlabelled = tuple(name for name in tests if name not in labelled)
    choices = (
        _named(labelled, TEST_NAMES)[:1] or [name for name in labelled if _role(name) == "test"] or labelled
    )
    doubt = _doubt_about_classes(tree, train)
    if len(choices) == 1:
        return Layout((*train, CLASS), (*inside[choices[0]], CLASS), unlabelled, doubt)
    if unclear := [name for name in others if name not in unlabelled]:
        doubt = (
            f"it is not clear what the folders beside {training} are for: {first_few(unclear)}. "
            f"To test on one, write {_how_to_say((*train, CLASS), (*inside[unclear[0]], CLASS))}; "
            "to pass them over, leave test_folders out. "
            f"If they are classes, like {training}, write {_how_to_say((*root, CLASS))}"
        )
    return Layout((*train, CLASS), None, unlabelled, doubt)
