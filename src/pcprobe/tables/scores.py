"""Columns of confidence, and the scale on which they state a probability."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from pcprobe.confidence.calibration import is_probability
from pcprobe.confidence.predictions import Predictions, from_scores
from pcprobe.errors import InputError
from pcprobe.tables.columns import column_of, find_column, numbers, refuse

NUMBER = r"-?\d*\.?\d+"
SCALE = re.compile(rf"(?:(?P<column>.+)=)?(?P<low>{NUMBER})(?:-|–|:|\.\.)(?P<high>{NUMBER})")


def read_confidence(
    table: pd.DataFrame, names: Sequence[str], correct: Sequence[np.ndarray], scales: Sequence[str]
) -> Predictions:
    """`correct` has one vector for all the columns, or one for each. A scale is [COLUMN=]LOW-HIGH."""
    scores = {name: numbers(table, name, allow=-np.inf) for name in names}  # The log of probability 0.
    found = from_scores(correct[0], scores)
    stated: dict[str, re.Match[str]] = {}
    for scale in sorted(scales, key=lambda each: "=" in each):  # A column's own scale has the last word.
        stated |= _parse(table, names, scale)
    scaled = {name: _probability(table, name, scores[name], scale) for name, scale in stated.items()}
    own_correct = dict(zip(names, correct, strict=True)) if len(correct) > 1 else {}
    return replace(found, probabilities={**found.probabilities, **scaled}, own_correct=own_correct)


def _parse(table: pd.DataFrame, names: Sequence[str], text: str) -> dict[str, re.Match[str]]:
    """The scale, for each column that it applies to."""
    scale = SCALE.fullmatch(text.strip())
    if scale is None or float(scale["low"]) >= float(scale["high"]):
        raise InputError(f"--scale must be LOW-HIGH or COLUMN=LOW-HIGH, such as 0-100, and not {text!r}")
    if scale["column"] is not None:
        names = [name for name in names if find_column(table, name) == find_column(table, scale["column"])]
        if not names:
            raise InputError(f"--scale {text} is not for one of the --confidence columns")
    return dict.fromkeys(names, scale)


def _probability(table: pd.DataFrame, name: str, values: np.ndarray, scale: re.Match[str]) -> np.ndarray:
    low, high = float(scale["low"]), float(scale["high"])
    if scale["column"] is None and (low, high) != (0, 1) and is_probability(values):
        raise InputError(
            f"{name!r} already lies within 0 to 1, as percentages with a % sign do; leave out --scale, "
            f"or name the columns that it is for, as in --scale 'COLUMN={scale[0]}'"
        )
    probability = (values - low) / (high - low)
    if not is_probability(probability):
        outside = (values < low) | (values > high)
        refuse(column_of(table, name), outside, f"is outside the scale from {low:g} to {high:g}")
    return probability
