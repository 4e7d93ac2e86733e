"""Metrics for confidence that states the probability of being correct."""

import numpy as np
from numpy.typing import ArrayLike

from pcprobe.confidence.metrics import Undefined, checked
from pcprobe.errors import InputError

BINS = 15
ROUNDING = 1e-6
"""How far outside 0 to 1 float32 arithmetic may leave a probability."""


def is_probability(values: np.ndarray) -> bool:
    return bool(values.min() >= -ROUNDING and values.max() <= 1 + ROUNDING)


def _checked(correct: ArrayLike, probability: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    correct, probability = checked(correct, probability)
    if not is_probability(probability):
        raise Undefined("the score is not a probability: it has values outside 0 to 1")
    return correct, probability.astype(np.float64, copy=False).clip(0, 1)


def ece(correct: ArrayLike, probability: ArrayLike, *, bins: int = BINS) -> float:
    """Expected calibration error: |accuracy − mean probability| per bin, weighted by the bin's size.

    Bins are equally wide and include their upper edge; the first includes 0 too.
    """
    if bins < 1:
        raise InputError(f"ECE needs at least one bin, not {bins}")
    correct, probability = _checked(correct, probability)
    edges = np.arange(1, bins) / bins
    # A rating of 0.6 that was stored as float32 is slightly more, and still lies on the edge.
    which = np.maximum(edges, edges.astype(np.float32)).searchsorted(probability)
    return float(np.abs(np.bincount(which, weights=correct - probability)).sum() / len(correct))


def brier(correct: ArrayLike, probability: ArrayLike) -> float:
    """The mean of (probability − correct)²."""
    correct, probability = _checked(correct, probability)
    return float(np.mean((probability - correct) ** 2))


def log_loss(correct: ArrayLike, probability: ArrayLike) -> float:
    """The mean of −log(the probability that was given to the outcome), in nats."""
    correct, probability = _checked(correct, probability)
    of_outcome = np.where(correct, probability, 1 - probability)
    if not of_outcome.all():
        raise Undefined("the NLL is infinite: an error has confidence 1, or a correct prediction has 0")
    return float(-np.log(of_outcome).mean())
