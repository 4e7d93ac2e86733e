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

from pcprobe.confidence.metrics import Tally, Undefined, checked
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
    def of(cls, correct: ArrayLike, confidence: ArrayLike, tally: Tally | None = None) -> "Influence":
        """Pass the `tally` of the same arrays, if there is one, to save a sort."""
        correct, confidence = checked(correct, confidence)
        tally = tally or Tally.of(correct, confidence)
        auroc2, m, n = tally.auroc2(), int(tally.right[-1]), int(tally.wrong[-1])
        if min(m, n) < 2:
            raise Undefined("a standard error needs at least two correct predictions and two errors")
        surest_first = confidence.argsort()[::-1]
        is_right = correct[surest_first]
        rows = np.empty(len(correct))
        won, lost = tally.half_pairs_won(), tally.right[1:] + tally.right[:-1]
        rows[surest_first[is_right]] = _influences(won.repeat(np.diff(tally.right)), opponents=n)
        rows[surest_first[~is_right]] = _influences(lost.repeat(np.diff(tally.wrong)), opponents=m)
        return cls(auroc2, rows)

    def estimate(self, level: float = 0.95) -> Estimate:
        return _estimate(self.auroc2, self.rows, level, lowest=0.0)

    def compare(self, other: "Influence", level: float = 0.95) -> Comparison:
        """`other` must come from the same rows, in the same order. Its predictions may differ."""
        gap = _estimate(self.auroc2 - other.auroc2, self.rows - other.rows, level, lowest=-1.0)
        if not gap.standard_error:
            raise Undefined("the difference has no variance, as when both scores rank the predictions alike")
        z = gap.value / gap.standard_error
        return Comparison(gap.value, gap.standard_error, gap.interval, z, math.erfc(abs(z) / math.sqrt(2)))


def _influences(half_pairs: np.ndarray, *, opponents: int) -> np.ndarray:
    """Half pairs are whole numbers, and are centred as such, so that equal influences cancel exactly."""
    count = len(half_pairs)
    return (count * half_pairs - half_pairs.sum()) / (2 * count * opponents * math.sqrt(count * (count - 1)))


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
