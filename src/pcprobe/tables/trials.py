"""Read the predictions that `pcprobe score` is pointed at."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from pcprobe.confidence import predictions
from pcprobe.confidence.baselines import checked_matrix
from pcprobe.confidence.calibration import is_probability
from pcprobe.confidence.outputs import why_not_probabilities
from pcprobe.confidence.predictions import Predictions
from pcprobe.errors import InputError
from pcprobe.tables import classes
from pcprobe.tables.columns import (
    DECIMAL,
    booleans,
    categories,
    find_column,
    label_key,
    listing,
    numbers,
    refuse,
)
from pcprobe.tables.files import read_table

MAX_GROUPS = 10_000


@dataclass(frozen=True)
class Trials:
    predictions: Predictions
    groups: dict[str, np.ndarray] | None = None
    kind: str | None = None  # "logits" or "probabilities", if the scores were derived from either.
    classes: list[str] | None = None  # The columns of class outputs, or the two stimuli, in order.


def read_scores(
    path: Path,
    confidence: Sequence[str],
    *,
    correct: str | None,
    stimulus: str | None,
    response: str | None,
    by: Sequence[str],
) -> Trials:
    """A table with confidence columns, and `correct` or both `stimulus` and `response`."""
    table = read_table(path)
    scores = {name: numbers(table, name) for name in confidence}
    if stimulus is None or response is None:
        assert correct is not None
        return Trials(predictions.from_scores(booleans(table, correct), scores), _groups(table, by))
    pair, (shown, answered) = _two_classes(table, stimulus, response)
    if correct is not None and (conflict := booleans(table, correct) != (shown == answered)).any():
        refuse(table[find_column(table, correct)], conflict, f"contradicts {stimulus!r} and {response!r}")
    found = predictions.from_scores(shown == answered, scores, stimulus=shown)
    return Trials(found, _groups(table, by), classes=pair)


def read_outputs(
    path: Path,
    labels: str,
    patterns: Sequence[str],
    confidence: Sequence[str],
    *,
    kind: str | None,
    by: Sequence[str],
) -> Trials:
    """A classifier's logits or probabilities, with any further confidence columns for its predictions."""
    if classes.is_array_file(path):
        derived, kind = _derive(classes.read_array(path), classes.read_array(labels), kind)
        return Trials(derived, kind=kind)
    table = read_table(path)
    label_file = classes.is_array_file(labels)
    others = [*confidence, *by, *([] if label_file else [labels])]
    columns = classes.class_columns(table, patterns, exclude=others)
    outputs = checked_matrix(classes.class_outputs(table, list(columns)), "the --classes values")
    indices = (
        classes.read_array(labels)
        if label_file
        else classes.class_indices(table, labels, columns, outputs.shape[1])
    )
    derived, kind = _derive(outputs, indices, kind)
    if clash := set(confidence) & set(derived.scores):
        raise InputError(f"{listing(clash)} is also the name of a score derived from the {kind}; rename it")
    if confidence:
        given = predictions.from_scores(derived.correct, {name: numbers(table, name) for name in confidence})
        derived = Predictions(
            derived.correct,
            {**given.scores, **derived.scores},
            {**given.probabilities, **derived.probabilities},
        )
    return Trials(derived, _groups(table, by), kind, list(columns))


def _derive(outputs: np.ndarray, labels: np.ndarray, kind: str | None) -> tuple[Predictions, str]:
    outputs = checked_matrix(outputs, kind or "logits or probabilities")
    if kind is None:
        kind = "probabilities" if is_probability(outputs) else "logits"
        if kind == "probabilities" and (problem := why_not_probabilities(outputs)):
            raise InputError(
                f"the class outputs lie within 0 to 1 like probabilities, but {problem}; "
                "include every class, or pass --kind logits"
            )
        if kind == "logits" and outputs.min() >= 0 and np.allclose(outputs.sum(axis=1), 100, atol=2):
            raise InputError(
                "the class outputs sum to 100 like percentages; divide by 100, or pass --kind logits"
            )
    derive = predictions.from_logits if kind == "logits" else predictions.from_probabilities
    return derive(outputs, labels), kind


def _two_classes(table: pd.DataFrame, stimulus: str, response: str) -> tuple[list[str], list[np.ndarray]]:
    """The two classes in order, and both columns as booleans that are true for the second."""
    columns = {name: categories(table, name) for name in (stimulus, response)}
    if find_column(table, stimulus) == find_column(table, response):
        raise InputError(f"--stimulus and --response both name the column {stimulus!r}")
    keys = {name: [label_key(each) for each in column.categories] for name, column in columns.items()}
    commonest = (
        keys[name][i] for name, column in columns.items() for i in np.argsort(-np.bincount(column.codes))
    )
    pair = sorted(list(dict.fromkeys(commonest))[:2])
    if all(re.fullmatch(DECIMAL, each) for each in pair):
        pair.sort(key=float)
    for name, column in columns.items():
        if (stray := ~np.isin(keys[name], pair)[column.codes]).any():
            problem = (
                f"is a third class; for meta-d′, stimulus and response must both be one of {listing(pair)}"
            )
            refuse(table[find_column(table, name)], stray, problem)
    return pair, [(np.array(keys[name]) == pair[-1])[column.codes] for name, column in columns.items()]


def _groups(table: pd.DataFrame, by: Sequence[str]) -> dict[str, np.ndarray] | None:
    """The rows of each combination of labels that occurs, in order of first appearance."""
    if not by:
        return None
    columns, codes = [categories(table, name) for name in by], np.zeros(len(table), np.int64)
    for column in columns:
        codes, found = pd.factorize(codes * len(column.categories) + column.codes)
    if len(found) > MAX_GROUPS:
        raise InputError(f"--by {listing(by)} gives {len(found):,} groups; the limit is {MAX_GROUPS:,}")
    codes = codes.astype(np.min_scalar_type(len(found)))  # Small integers sort in linear time.
    parts = np.split(codes.argsort(kind="stable"), np.bincount(codes).cumsum()[:-1])
    groups = {", ".join(column[rows[0]] for column in columns): rows for rows in parts}
    if len(groups) < len(parts):
        raise InputError(f"the labels in {listing(by)} have commas that give two groups the same name")
    return groups
