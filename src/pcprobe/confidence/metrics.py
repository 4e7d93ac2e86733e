"""Metrics that depend only on how confidence ranks the predictions.

Throughout, `correct` is (n,) booleans or 0/1, and `confidence` is (n,) numbers, higher meaning surer.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from pcprobe.errors import InputError

TPR = 0.95
COVERAGE = 0.8
RISK = 0.05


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
    """How many correct predictions and errors are accepted as a threshold on confidence falls.

    Both counts start at 0 and have a further entry per distinct confidence, so ties are accepted together.
    The metrics are described at the functions of their names. One tally serves them all with one sort.
    """

    right: np.ndarray
    wrong: np.ndarray

    @classmethod
    def of(cls, correct: ArrayLike, confidence: ArrayLike) -> "Tally":
        correct, confidence = checked(correct, confidence)
        levels, total = np.unique(confidence, return_counts=True)
        wrong = np.bincount(levels.searchsorted(np.sort(confidence[~correct])), minlength=len(levels))
        right = total - wrong
        return cls(np.append(0, right[::-1].cumsum()), np.append(0, wrong[::-1].cumsum()))

    def roc_curve(self) -> tuple[np.ndarray, np.ndarray]:
        require_both_outcomes(self.right[-1], self.wrong[-1])
        return self.wrong / self.wrong[-1], self.right / self.right[-1]

    @cached_property
    def risk_coverage_curve(self) -> tuple[np.ndarray, np.ndarray]:
        accepted = self.right + self.wrong
        risk = self.wrong[1:] / accepted[1:]
        return accepted / accepted[-1], np.append(risk[0], risk)

    def half_pairs_won(self) -> np.ndarray:
        """For a correct prediction at each distinct confidence: 2 per error below it, and 1 per tied one."""
        return 2 * self.wrong[-1] - self.wrong[1:] - self.wrong[:-1]

    def auroc2(self) -> float:
        require_both_outcomes(self.right[-1], self.wrong[-1])
        return int(self.half_pairs_won() @ np.diff(self.right)) / int(2 * self.right[-1] * self.wrong[-1])

    def aurc(self) -> float:
        coverage, risk = self.risk_coverage_curve
        return float(np.trapezoid(risk, coverage))

    def augrc(self) -> float:
        coverage, risk = self.risk_coverage_curve
        return float(np.trapezoid(risk * coverage, coverage))

    def fpr_at_tpr(self, tpr: float) -> float:
        _require_share("the true-positive rate", tpr)
        false_positives, true_positives = self.roc_curve()
        return float(false_positives[true_positives.searchsorted(tpr)])

    def risk_at_coverage(self, coverage: float) -> float:
        _require_share("coverage", coverage)
        coverages, risks = self.risk_coverage_curve
        return float(risks[coverages.searchsorted(coverage)])

    def coverage_at_risk(self, risk: float) -> float:
        _require_share("risk", risk)
        coverages, risks = self.risk_coverage_curve
        return float(coverages.max(where=risks <= risk, initial=0))


def _require_share(what: str, value: float) -> None:
    if not 0 <= value <= 1:
        raise InputError(f"{what} must lie within 0 to 1, not {value}")


def roc_curve(correct: ArrayLike, confidence: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    """The shares of errors (x) and of correct predictions (y) accepted, from (0, 0) to (1, 1)."""
    return Tally.of(correct, confidence).roc_curve()


def risk_coverage_curve(correct: ArrayLike, confidence: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    """Coverage, the share accepted (x), and risk, the error rate among them (y), held flat to coverage 0."""
    return Tally.of(correct, confidence).risk_coverage_curve


def aurc(correct: ArrayLike, confidence: ArrayLike) -> float:
    """The trapezoid area under the risk–coverage curve. Lower is better."""
    return Tally.of(correct, confidence).aurc()


def augrc(correct: ArrayLike, confidence: ArrayLike) -> float:
    """The area under errors accepted/all predictions against coverage. Lower is better."""
    return Tally.of(correct, confidence).augrc()


def fpr_at_tpr(correct: ArrayLike, confidence: ArrayLike, tpr: float = TPR) -> float:
    """The share of errors accepted by the highest threshold that accepts `tpr` of the correct predictions."""
    return Tally.of(correct, confidence).fpr_at_tpr(tpr)


def risk_at_coverage(correct: ArrayLike, confidence: ArrayLike, coverage: float = COVERAGE) -> float:
    """The error rate at the highest threshold that accepts at least `coverage` of the predictions."""
    return Tally.of(correct, confidence).risk_at_coverage(coverage)


def coverage_at_risk(correct: ArrayLike, confidence: ArrayLike, risk: float = RISK) -> float:
    """The largest share that a threshold accepts with an error rate of at most `risk`; 0 if none does."""
    return Tally.of(correct, confidence).coverage_at_risk(risk)


def unfamiliar_auroc(familiar: ArrayLike, confidence: ArrayLike) -> float:
    """P(an input of a known class has more confidence than an unfamiliar one), ties counting ½."""
    familiar, confidence = checked(familiar, confidence)
    if familiar.all():
        raise Undefined("no input is unfamiliar")
    if not familiar.any():
        raise Undefined("every input is unfamiliar")
    return auroc2(familiar, confidence)
