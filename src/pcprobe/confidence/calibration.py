"""Metrics for confidence that states the probability of being correct."""

import numpy as np
from numpy.typing import ArrayLike

from pcprobe.confidence.metrics import Undefined, checked
from pcprobe.errors import InputError

BINS = 15


def is_probability(values: np.ndarray) -> bool:
    return bool(values.min() >= 0 and values.max() <= 1)


def _checked(correct: ArrayLike, probability: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    correct, probability = checked(correct, probability)
    if not is_probability(probability):
        raise Undefined("the score is not a probability: it has values outside 0 to 1")
    return correct, probability.astype(np.float64, copy=False)


def ece(correct: ArrayLike, probability: ArrayLike, *, bins: int = BINS) -> float:
    """Expected calibration error: |accuracy − mean probability| per bin, weighted by the bin's size.

    Bins are equally wide and include their upper edge; the first includes 0 too.
    """
    if bins < 1:
        raise InputError(f"ECE needs at least one bin, not {bins}")
    correct, probability = _checked(correct, probability)
    which = (np.arange(1, bins) / bins).searchsorted(probability)
    return float(np.abs(np.bincount(which, weights=correct - probability)).sum() / len(correct))


def brier(correct: ArrayLike, probability: ArrayLike) -> float:
    """The mean of (probability − correct)²."""
    correct, probability = _checked(correct, probability)
    return float(np.mean((probability - correct) ** 2))
