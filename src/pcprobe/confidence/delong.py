"""DeLong's standard error for AUROC₂, its interval, and the paired test of two scores.

A correct prediction's placement is the share of errors that it outranks, and an error's is the share of
correct predictions that outrank it. Either set has mean AUROC₂, and with m and n of them

    Var(AUROC₂) = Var(placements of correct predictions) / m + Var(placements of errors) / n.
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
class Placements:
    """Placements in half pairs won, so that they and their differences are exact integers."""

    right: np.ndarray
    wrong: np.ndarray

    @classmethod
    def of(cls, correct: ArrayLike, confidence: ArrayLike) -> "Placements":
        correct, confidence = checked(correct, confidence)
        n_correct = int(correct.sum())
        require_both_outcomes(n_correct, len(correct) - n_correct)
        if min(n_correct, len(correct) - n_correct) < 2:
            raise Undefined("a standard error needs at least two correct predictions and two errors")
        levels, level = np.unique(confidence, return_inverse=True)
        of_right, of_wrong = level[correct], level[~correct]
        right, wrong = (np.bincount(each, minlength=len(levels)) for each in (of_right, of_wrong))
        return cls(
            (2 * wrong.cumsum() - wrong)[of_right], (2 * (n_correct - right.cumsum()) + right)[of_wrong]
        )

    def estimate(self, level: float = 0.95) -> Estimate:
        return self._estimate(level, lowest=0.0)

    def compare(self, other: "Placements", level: float = 0.95) -> Comparison:
        """`other` must come from the same predictions, in the same order."""
        gap = Placements(self.right - other.right, self.wrong - other.wrong)._estimate(level, lowest=-1.0)
        if not gap.standard_error:
            raise Undefined("the difference has no variance, as when both scores rank the predictions alike")
        z = gap.value / gap.standard_error
        return Comparison(gap.value, gap.standard_error, gap.interval, z, math.erfc(abs(z) / math.sqrt(2)))

    def _estimate(self, level: float, lowest: float) -> Estimate:
        if not 0 < level < 1:
            raise InputError(f"the interval's level must lie between 0 and 1, not {level}")
        m, n = len(self.right), len(self.wrong)
        value = int(self.right.sum()) / (2 * m * n)
        error = math.sqrt(self.right.var(ddof=1) / (4 * n * n * m) + self.wrong.var(ddof=1) / (4 * m * m * n))
        reach = NormalDist().inv_cdf((1 + level) / 2) * error
        return Estimate(value, error, (max(value - reach, lowest), min(value + reach, 1.0)))


def auroc2_interval(correct: ArrayLike, confidence: ArrayLike, *, level: float = 0.95) -> Estimate:
    """AUROC₂ with its normal interval, cut off at 0 and 1."""
    return Placements.of(correct, confidence).estimate(level)


def paired_test(
    correct: ArrayLike, first: ArrayLike, second: ArrayLike, *, level: float = 0.95
) -> Comparison:
    """Compare two confidence scores for the same predictions."""
    return Placements.of(correct, first).compare(Placements.of(correct, second), level)
