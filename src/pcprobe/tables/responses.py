"""The true class and the chosen one, of each trial."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from pcprobe.errors import InputError
from pcprobe.tables.columns import DECIMAL, categories, column_of, find_column, label_key, listing, refuse
from pcprobe.tables.layout import name_key

NO_RESPONSE = re.compile(r"timed?out|miss(ed|ing)?|none|no(resp(onse)?|answer|key)|too(slow|late)|99+|\W*")
"""What experiment software writes for a missed trial, as a `name_key`."""


@dataclass(frozen=True)
class Choices:
    classes: list[str]  # Sorted, as numbers if all are.
    stimulus: np.ndarray  # Each trial's position among the classes.
    correct: np.ndarray | None = None  # Known if there are responses.
    notes: Sequence[str] = ()


def read_choices(table: pd.DataFrame, stimulus: str, response: str | None, *, judged: bool) -> Choices:
    """`judged` says that another column tells which responses are correct."""
    shown = categories(table, stimulus)
    true_classes = [label_key(each) for each in shown.categories]
    if response is None:
        classes = _sorted(true_classes)
        return Choices(classes, _positions(shown, classes))
    if find_column(table, stimulus) == find_column(table, response):
        raise InputError(f"--stimulus and --response both name the column {stimulus!r}")
    chosen = categories(table, response)
    classes = true_classes
    if len(classes) == 1:  # The other class of two is then known only from the responses.
        by_frequency = chosen.categories[np.argsort(-np.bincount(chosen.codes))]
        classes = list(dict.fromkeys([*classes, *map(label_key, by_frequency)]))[:2]
    classes = _sorted(classes)
    true, answered = _positions(shown, classes), _positions(chosen, classes)
    notes = []
    if (answered < 0).any():
        notes.append(_judge_strays(column_of(table, response), chosen, answered < 0, classes, judged=judged))
    if len(classes) > 2 and (unchosen := ~np.isin(true, answered)).any():
        if len(classes) == 3 and len(chosen.categories) == 2 and not judged:  # A typo, or a catch trial.
            problem = f"is a third class, beside the responses {listing(chosen.categories)}"
            refuse(column_of(table, stimulus), unchosen, problem)
        notes.append(
            f"{unchosen.sum():,} of the trials have a true class that is never chosen, and count as errors: "
            f"{listing(shown[unchosen].unique())}."
        )
    return Choices(classes, true, true == answered, notes)


def _sorted(classes: list[str]) -> list[str]:
    classes = sorted(classes)
    if all(map(_is_number, classes)):
        classes.sort(key=float)
    return classes


def _positions(labels: pd.Categorical, classes: list[str]) -> np.ndarray:
    """Each label's position among the classes, or −1."""
    position = {each: i for i, each in enumerate(classes)}
    of_category = [position.get(label_key(each), -1) for each in labels.categories]
    return np.array(of_category, dtype=np.int32)[labels.codes]


def _judge_strays(
    column: pd.Series, chosen: pd.Categorical, stray: np.ndarray, classes: list[str], *, judged: bool
) -> str:
    """Refuse responses that are never a true class if they may be missed trials; else return a note."""
    if len(classes) <= 2:
        refuse(column, stray, f"is a third class, beside {listing(classes)}")
    if stray.all():
        raise InputError(
            f"no response in {column.name!r} is one of the true classes, {listing(classes)}; "
            "code them alike, or give --correct in place of --response"
        )
    strays = chosen[stray].unique().tolist()
    markers = _likely_markers(strays, classes)
    if markers and not judged:
        refuse(column, chosen.isin(markers), "is not one of the true classes, and may not be a response")
    return (
        f"{stray.sum():,} of the responses are never a true class, and count as errors: {listing(strays)}. "
        "If they mark missed trials, name them with --missing and add --drop-missing."
    )


def _likely_markers(strays: list[str], classes: list[str]) -> list[str]:
    """A known marker, a number among words or the reverse, or a 0 or −1 below all the classes."""
    numbered = all(map(_is_number, classes))

    def likely(label: str) -> bool:
        if NO_RESPONSE.fullmatch(name_key(label)) or _is_number(label) != numbered:
            return True
        return numbered and float(label) <= 0 and float(label) < float(classes[0])

    return [label for label in strays if likely(label)]


def _is_number(label: str) -> bool:
    return re.fullmatch(DECIMAL, label) is not None
