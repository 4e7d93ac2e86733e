"""Read the predictions that `pcprobe score` is pointed at."""

from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from pcprobe.confidence.calibration import is_probability
from pcprobe.confidence.chance import chance_warning, far_below_chance
from pcprobe.confidence.outputs import UNFAMILIAR, Kind, is_one_column, why_not_probabilities
from pcprobe.confidence.predictions import Predictions, from_binary, from_outputs
from pcprobe.errors import InputError
from pcprobe.tables import classes
from pcprobe.tables.columns import CellError, booleans, column_of, find_column, holds, listing, refuse
from pcprobe.tables.files import read_table
from pcprobe.tables.groups import split_groups
from pcprobe.tables.missing import advice, missing_rows
from pcprobe.tables.request import Request
from pcprobe.tables.responses import read_choices
from pcprobe.tables.scores import read_confidence

Columns = dict[str, str]  # A column of class outputs → its class.
Source = tuple[Kind | None, Columns]  # None leaves the kind to be judged from the values.


@dataclass(frozen=True)
class Trials:
    predictions: Predictions
    classes: list[str] | None = None  # The columns of class outputs, or the stimuli, in order.
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)  # Signs that the file was misread.
    groups: dict[str, np.ndarray] | None = None
    dropped: int = 0
    dropped_by_group: dict[str, int] = field(default_factory=dict)


def read_trials(request: Request) -> Trials:
    trials = _from_arrays(request) if classes.is_array_file(request.path) else _from_table(request)
    predictions, notes = trials.predictions, list(trials.notes)
    if predictions.familiar is not None and predictions.familiar.all():
        raise InputError(f"--unfamiliar {request.unfamiliar!r} is not the label of any row that is scored")
    if predictions.familiar is not None and not predictions.familiar.any():
        raise InputError(f"--unfamiliar {request.unfamiliar!r} is the label of every row")
    if unscaled := [name for name in request.confidence if name not in predictions.probabilities]:
        notes.append(
            f"No ECE or Brier for {listing(unscaled)}: they need a probability. "
            "If that is on another scale than 0 to 1, give it, as in --scale 0-100."
        )
    warnings = [text for outputs in predictions.outputs if (text := chance_warning(outputs))]
    return replace(trials, notes=notes, warnings=trials.warnings + warnings)


def _from_arrays(request: Request) -> Trials:
    assert request.labels is not None
    labels, unfamiliar = classes.read_array(request.labels), _numeric_marker(request)
    found = _derive(classes.read_array(request.path), labels, request.kind, unfamiliar)
    for path in request.energies:
        found = found.beside(_derive(classes.read_array(path), labels, "energies", unfamiliar))
    return Trials(found)


def _from_table(request: Request) -> Trials:
    table = read_table(request.path, sheet=request.sheet)
    truth = _truth_column(request)
    sources = _sources(table, request, truth)
    familiar = np.ones(len(table), dtype=bool)
    if request.unfamiliar is not None and truth is not None:
        familiar = ~holds(column_of(table, truth), [request.unfamiliar])

    # An unfamiliar input needs a confidence, but has no true class, and no right or wrong response.
    outcomes = [name for name in (truth, request.response, *request.correct) if name is not None]
    scores = [*request.confidence, *(name for _, columns in sources for name in columns)]
    dropped = np.zeros(len(table), dtype=bool)
    if request.drop_missing or request.missing:
        every_row = np.ones(len(table), dtype=bool)
        needed = {find_column(table, name): familiar for name in outcomes}
        needed |= {find_column(table, name): every_row for name in scores}
        dropped = missing_rows(table, needed, request.missing, drop=request.drop_missing)

    try:
        if sources:
            trials = _classifier(table, ~dropped, familiar, sources, request)
        else:
            trials = _scored(_rows(table, ~dropped), familiar[~dropped], request)
    except CellError as error:
        raise InputError(f"{error}. {advice(error)}") from None
    groups, by_group = split_groups(table, request.by, dropped) if request.by else (None, {})
    return replace(trials, groups=groups, dropped=int(dropped.sum()), dropped_by_group=by_group)


def _truth_column(request: Request) -> str | None:
    """The column that says what is right, and in which a label may mark an unfamiliar input."""
    if request.labels is not None:
        return None if classes.is_array_file(request.labels) else request.labels
    return request.stimulus or request.correct[0]


def _sources(table: pd.DataFrame, request: Request, truth: str | None) -> list[Source]:
    others = [*request.confidence, *request.by]
    if truth is not None:
        others.append(truth)
    sources: list[Source] = []
    if request.classes:
        sources.append((request.kind, classes.class_columns(table, request.classes, exclude=others)))
    if request.energies:
        sources.append(("energies", classes.class_columns(table, request.energies, exclude=others)))
    if len(sources) == 2 and (shared := [name for name in sources[0][1] if name in sources[1][1]]):
        raise InputError(f"--classes and --energies both select {listing(shared)}")
    return sources


def _scored(table: pd.DataFrame, familiar: np.ndarray, request: Request) -> Trials:
    """Confidence columns, with outcomes that are given, or follow from stimulus and response."""
    known = _rows(table, familiar)
    correct = [booleans(known, name) for name in request.correct]
    choices = None
    notes: list[str] = []
    warnings: list[str] = []
    if request.stimulus is not None:
        choices = read_choices(known, request.stimulus, request.response, judged=bool(correct))
    if choices is not None and choices.correct is not None:
        if correct and (conflict := correct[0] != choices.correct).any():
            problem = f"contradicts {request.stimulus!r} and {request.response!r}"
            refuse(column_of(known, request.correct[0]), conflict, problem)
        correct = [choices.correct]
        notes += choices.notes
        if far_below_chance(int(choices.correct.sum()), len(known), max(2, len(choices.classes))):
            warnings.append("accuracy is far below chance; check that stimulus and response are coded alike")
    correct = [_spread(each, familiar, fill=False) for each in correct]
    found = replace(
        read_confidence(table, request.confidence, correct, request.scale),
        stimulus=None if choices is None else _spread(choices.stimulus, familiar, fill=0),
        familiar=None if request.unfamiliar is None else familiar,
    )
    return Trials(found, None if choices is None else choices.classes, notes, warnings)


def _classifier(
    whole: pd.DataFrame, kept: np.ndarray, familiar: np.ndarray, sources: list[Source], request: Request
) -> Trials:
    """Class outputs, with any further confidence columns for the predictions of the first of them."""
    assert request.labels is not None
    table, familiar = _rows(whole, kept), familiar[kept]
    derived = []
    for kind, columns in sources:
        impossible = np.inf if kind == "energies" else -np.inf
        values = classes.class_outputs(table, list(columns), impossible=impossible)
        if classes.is_array_file(request.labels):
            labels, unfamiliar = classes.read_array(request.labels), _numeric_marker(request)
            if labels.shape[:1] != kept.shape:
                raise InputError(f"there are {len(kept):,} rows, but the labels have shape {labels.shape}")
            if is_one_column(values):
                classes.require_positive_name(*columns)
            labels = labels[kept]
        else:
            indices = _indices(_rows(table, familiar), request.labels, columns, values)
            labels = _spread(indices, familiar, fill=UNFAMILIAR)
            unfamiliar = None if request.unfamiliar is None else UNFAMILIAR
        derived.append(_derive(values, labels, kind, unfamiliar))
    found, *others = derived
    for other in others:
        found = found.beside(other)
    if request.confidence:
        found = found.beside(read_confidence(table, request.confidence, [found.correct], request.scale))
    return Trials(found, list(sources[0][1]))


def _indices(table: pd.DataFrame, labels: str, columns: Columns, values: np.ndarray) -> np.ndarray:
    if is_one_column(values):
        return classes.binary_indices(table, labels, *columns)
    return classes.class_indices(table, labels, columns, values.shape[1])


def _derive(
    values: np.ndarray, labels: np.ndarray, kind: Kind | None, unfamiliar: float | None
) -> Predictions:
    kind = kind or _judge_kind(values)
    if is_one_column(values):
        return from_binary(values, labels, kind=kind, unfamiliar=unfamiliar)
    return from_outputs(kind, values, labels, unfamiliar=unfamiliar)


def _judge_kind(values: np.ndarray) -> Kind:
    if values.dtype.kind not in "biuf" or values.ndim not in (1, 2) or not values.size:
        return "logits"  # To be refused as such.
    if is_probability(values):
        if not is_one_column(values) and (problem := why_not_probabilities(values)):
            raise InputError(
                f"the class outputs lie within 0 to 1 like probabilities, but {problem}; "
                "include every class, or pass --kind logits or --kind energies"
            )
        return "probabilities"
    if is_one_column(values):
        if values.min() >= 0 or values.max() <= 0:
            raise InputError(
                "one output per row is read as the logit of class 1, but these all have one sign, as "
                "percentages and log-probabilities do; convert them to probabilities, or pass --kind logits"
            )
    elif values.min() >= 0 and np.allclose(values.sum(axis=1), 100, atol=2):
        raise InputError(
            "the class outputs sum to 100 like percentages; divide by 100, or pass --kind logits"
        )
    return "logits"


def _numeric_marker(request: Request) -> float | None:
    try:
        return None if request.unfamiliar is None else float(request.unfamiliar)
    except ValueError:
        raise InputError(
            f"--unfamiliar must be a number for .npy labels, not {request.unfamiliar!r}"
        ) from None


def _rows(table: pd.DataFrame, wanted: np.ndarray) -> pd.DataFrame:
    if not wanted.any():
        raise InputError("no row is left that has a true class")
    return table if wanted.all() else table[wanted]


def _spread(values: np.ndarray, rows: np.ndarray, *, fill: int) -> np.ndarray:
    """`values` where `rows` is true, and `fill` elsewhere."""
    if len(values) == len(rows):
        return values
    spread = np.full(len(rows), fill, dtype=values.dtype)
    spread[rows] = values
    return spread
