"""DeLong's standard error for AUROC₂, its interval, and the paired test of two scores.

A correct prediction's placement is the share of errors that it outranks, and an error's is the share of
correct predictions that outrank it. Either set has mean AUROC₂. A row that is one of m with its outcome has

    influence = (placement − AUROC₂) / √(m (m − 1)),

and the variance of AUROC₂ is the sum of the squared influences. For a difference of two AUROC₂s on the same
rows, the influences are subtracted row by row. If both scores share their predictions, that is DeLong's test.
If not, it is the same first-order argument, in which a row may be correct for one and an error for the other.
"""

import math
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np
from numpy.typing import ArrayLike

from pcprobe.confidence.metrics import Undefined, checked, require_both_outcomes
from pcprobe.errors import InputError


@dataclass(frozen=True)
class Estimate:
    value: float
    standard_error: float
    interval: tuple[float, float]


@dataclass(frozen=True)
class Comparison(Estimate):
    """The first score's AUROC₂ minus the second's, with a two-sided test against 0."""

    z: float
    p: float


@dataclass(frozen=True)
class Influence:
    """An AUROC₂, and each row's influence on it."""

    auroc2: float
    rows: np.ndarray

    @classmethod
    def of(cls, correct: ArrayLike, confidence: ArrayLike) -> "Influence":
        correct, confidence = checked(correct, confidence)
        m = int(correct.sum())
        n = len(correct) - m
        require_both_outcomes(m, n)
        if min(m, n) < 2:
            raise Undefined("a standard error needs at least two correct predictions and two errors")
        levels, level = np.unique(confidence, return_inverse=True)
        cell = 2 * level + correct
        wrong, right = np.bincount(cell, minlength=2 * len(levels)).reshape(-1, 2).T
        # Counting half pairs keeps to whole numbers, so that equal influences cancel exactly.
        won_by_right = 2 * wrong.cumsum() - wrong
        lost_by_wrong = 2 * (m - right.cumsum()) + right
        won, pairs = int(won_by_right @ right), 2 * m * n
        by_level = np.empty((len(levels), 2))
        by_level[:, 0] = (n * lost_by_wrong - won) / (pairs * math.sqrt(n * (n - 1)))
        by_level[:, 1] = (m * won_by_right - won) / (pairs * math.sqrt(m * (m - 1)))
        return cls(won / pairs, by_level.ravel()[cell])

    def estimate(self, level: float = 0.95) -> Estimate:
        return _estimate(self.auroc2, self.rows, level, lowest=0.0)

    def compare(self, other: "Influence", level: float = 0.95) -> Comparison:
        """`other` must come from the same rows, in the same order. Its predictions may differ."""
        gap = _estimate(self.auroc2 - other.auroc2, self.rows - other.rows, level, lowest=-1.0)
        if not gap.standard_error:
            raise Undefined("the difference has no variance, as when both scores rank the predictions alike")
        z = gap.value / gap.standard_error
        return Comparison(gap.value, gap.standard_error, gap.interval, z, math.erfc(abs(z) / math.sqrt(2)))


def _estimate(value: float, influences: np.ndarray, level: float, lowest: float) -> Estimate:
    if not 0 < level < 1:
        raise InputError(f"the interval's level must lie between 0 and 1, not {level}")
    error = math.sqrt(np.einsum("i,i", influences, influences))
    reach = NormalDist().inv_cdf((1 + level) / 2) * error
    return Estimate(value, error, (max(value - reach, lowest), min(value + reach, 1.0)))


def auroc2_interval(correct: ArrayLike, confidence: ArrayLike, *, level: float = 0.95) -> Estimate:
    """AUROC₂ with its normal interval, cut off at 0 and 1."""
    return Influence.of(correct, confidence).estimate(level)


def paired_test(
    correct: ArrayLike, first: ArrayLike, second: ArrayLike, *, level: float = 0.95
) -> Comparison:
    """Compare two confidence scores for the same predictions."""
    return Influence.of(correct, first).compare(Influence.of(correct, second), level)
