"""Metrics that depend only on how confidence ranks the predictions.

Throughout, `correct` is (n,) booleans or 0/1, and `confidence` is (n,) numbers, higher meaning surer.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from pcprobe.errors import InputError


class Undefined(ValueError):
    """The data are valid but do not determine this statistic. The text is the reason."""


def checked(correct: ArrayLike, confidence: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    """The two arguments as equally long vectors, of booleans and of numbers without NaN."""
    correct, confidence = np.asarray(correct), np.asarray(confidence)
    if correct.ndim != 1 or correct.shape != confidence.shape:
        raise InputError(
            f"expected one confidence per prediction, but the shapes are {correct.shape} "
            f"and {confidence.shape}"
        )
    if not len(correct):
        raise InputError("there are no predictions")
    if correct.dtype != bool and not np.isin(correct, (0, 1)).all():
        raise InputError("correct must hold only booleans, or 0 and 1")
    if confidence.dtype.kind not in "biuf":
        raise InputError(f"confidence must hold numbers, not {confidence.dtype}")
    if np.isnan(confidence).any():
        raise InputError(f"confidence is NaN at index {np.isnan(confidence).argmax()}")
    return correct.astype(bool, copy=False), confidence


def require_both_outcomes(n_correct: int, n_errors: int) -> None:
    if not n_errors:
        raise Undefined("every prediction is correct, so there are no errors to rank them against")
    if not n_correct:
        raise Undefined("no prediction is correct, so there is nothing to rank the errors against")


def auroc2(correct: ArrayLike, confidence: ArrayLike) -> float:
    """P(a correct prediction has more confidence than an error), ties counting ½."""
    correct, confidence = checked(correct, confidence)
    right, wrong = np.sort(confidence.compress(correct)), np.sort(confidence.compress(~correct))
    require_both_outcomes(len(right), len(wrong))
    pairs = 2 * len(right) * len(wrong)
    lost = int(right.searchsorted(wrong, "left").sum()) + int(right.searchsorted(wrong, "right").sum())
    return (pairs - lost) / pairs


@dataclass(frozen=True)
class Tally:
    """How many correct predictions and errors there are at each distinct confidence, highest first."""

    right: np.ndarray
    wrong: np.ndarray

    @classmethod
    def of(cls, correct: ArrayLike, confidence: ArrayLike) -> "Tally":
        correct, confidence = checked(correct, confidence)
        levels, total = np.unique(confidence, return_counts=True)
        wrong = np.bincount(levels.searchsorted(np.sort(confidence[~correct])), minlength=len(levels))
        return cls((total - wrong)[::-1], wrong[::-1])

    def accepted(self) -> tuple[np.ndarray, np.ndarray]:
        """Correct predictions and errors accepted as the threshold falls, starting from none."""
        return np.append(0, self.right.cumsum()), np.append(0, self.wrong.cumsum())


def roc_curve(correct: ArrayLike, confidence: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    """The shares of errors (x) and of correct predictions (y) accepted, from (0, 0) to (1, 1)."""
    right, wrong = Tally.of(correct, confidence).accepted()
    require_both_outcomes(right[-1], wrong[-1])
    return wrong / wrong[-1], right / right[-1]


def risk_coverage_curve(correct: ArrayLike, confidence: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    """Coverage (x) and errors/accepted (y). Ties are accepted together; risk is held flat to coverage 0."""
    right, wrong = Tally.of(correct, confidence).accepted()
    accepted = right + wrong
    risk = wrong[1:] / accepted[1:]
    return accepted / accepted[-1], np.append(risk[0], risk)


def aurc(correct: ArrayLike, confidence: ArrayLike) -> float:
    """The trapezoid area under the risk–coverage curve. Lower is better."""
    coverage, risk = risk_coverage_curve(correct, confidence)
    return float(np.trapezoid(risk, coverage))


def augrc(correct: ArrayLike, confidence: ArrayLike) -> float:
    """The area under errors accepted/all predictions against coverage. Lower is better."""
    coverage, risk = risk_coverage_curve(correct, confidence)
    return float(np.trapezoid(risk * coverage, coverage))
