"""Confidence scores read from logits, (n, k) → (n,) float64.

Softmax rounds to 1 once the top logit leads by about 37, which would tie predictions that the logits tell
apart. So each function returns a strictly increasing transform of the quantity it is named after, computed
from the gaps between logits. Use the results to rank predictions, not as probabilities.
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from pcprobe.errors import InputError


def checked_matrix(values: ArrayLike, what: str = "logits") -> np.ndarray:
    """`values` as finite float64 of shape (n, k), with k ≥ 2."""
    values = np.asarray(values)
    if values.dtype.kind not in "biuf":
        raise InputError(f"{what} must be numbers, not {values.dtype}")
    if values.ndim != 2 or values.shape[1] < 2 or not len(values):
        raise InputError(
            f"{what} need a row per prediction and a column for each of two or more classes, "
            f"but their shape is {values.shape}"
        )
    if not np.isfinite(values).all():
        row, column = np.argwhere(~np.isfinite(values))[0]
        raise InputError(f"{what} must be finite, but the one at [{row}, {column}] is {values[row, column]}")
    return values.astype(np.float64, copy=False)


def _gaps(logits: ArrayLike) -> np.ndarray:
    """The top logit minus each other one, ascending: (n, k − 1). Class order cannot affect rounding."""
    ordered = np.sort(checked_matrix(logits), axis=1)
    return ordered[:, -1:] - ordered[:, -2::-1]


def _odds(gaps: np.ndarray) -> np.ndarray:
    """Each losing class's probability over the runner-up's. The first is 1, so their sum cannot underflow."""
    return np.exp(gaps[:, :1] - gaps)


def max_probability(logits: ArrayLike) -> np.ndarray:
    """The largest softmax probability p, as log(p / (1 − p))."""
    gaps = _gaps(logits)
    return gaps[:, 0] - np.log(_odds(gaps).sum(axis=1))


def probability_margin(logits: ArrayLike) -> np.ndarray:
    """The largest softmax probability minus the second, m, as −log(1 − m)."""
    gaps = _gaps(logits)
    with np.errstate(divide="ignore"):  # Tied top logits have log-odds −∞, and so a score of exactly 0.
        log_odds = gaps[:, 0] + np.log(-np.expm1(-gaps[:, 0])) - np.log1p(_odds(gaps).sum(axis=1))
    return np.logaddexp(0, log_odds)


def logit_margin(logits: ArrayLike) -> np.ndarray:
    """The top logit minus the second."""
    return _gaps(logits)[:, 0].copy()


def entropy(logits: ArrayLike) -> np.ndarray:
    """The softmax entropy H, as −log H: higher is surer, like the other scores.

    With r = Σ exp(−gap), H = log(1 + r) + Σ gap·exp(−gap) / (1 + r). The factor exp(−smallest gap) is taken
    out of both terms before it can underflow.
    """
    gaps = _gaps(logits)
    odds = _odds(gaps)
    total = odds.sum(axis=1)
    rest = np.maximum(total * np.exp(-gaps[:, 0]), np.finfo(float).tiny)
    return gaps[:, 0] - np.log(total * (np.log1p(rest) / rest) + (gaps * odds).sum(axis=1) / (1 + rest))


def max_logit(logits: ArrayLike) -> np.ndarray:
    """The top logit."""
    return checked_matrix(logits).max(axis=1)


def log_sum_exp(logits: ArrayLike) -> np.ndarray:
    """log Σ exp(logit), which is also known as the energy score, negated."""
    return max_logit(logits) + np.log1p(np.exp(-_gaps(logits)).sum(axis=1))


def pnorm_logit(logits: ArrayLike, p: float = 2) -> np.ndarray:
    """The top logit after centring each row and dividing it by its p-norm; 0 for a row of equal logits."""
    gaps = _gaps(logits)
    # Scaling first makes two-class rows, whose score is a constant, tie exactly.
    gaps = np.divide(gaps, gaps[:, -1:], out=np.zeros_like(gaps), where=gaps[:, -1:] > 0)
    top = gaps.sum(axis=1) / (gaps.shape[1] + 1)
    norm = (top**p + (np.abs(top[:, None] - gaps) ** p).sum(axis=1)) ** (1 / p)
    return np.divide(top, norm, out=np.zeros_like(top), where=norm > 0)


BASELINES: dict[str, Callable[[ArrayLike], np.ndarray]] = {
    "max_probability": max_probability,
    "probability_margin": probability_margin,
    "logit_margin": logit_margin,
    "entropy": entropy,
    "max_logit": max_logit,
    "pnorm_logit": pnorm_logit,
}


def fit_temperature(logits: ArrayLike, true_logit: ArrayLike) -> float:
    """The T at which softmax(logits / T) has the least negative log-likelihood.

    `true_logit`, (n,), is the logit of each row's true class. The search spans a factor of 10⁶ either side
    of the mean gap to the top logit. It returns the low end, or a T too low to matter, if every prediction
    is correct, and the high end if the logits are no better than chance: neither has a finite optimum.
    """
    logits, true_logit = checked_matrix(logits), np.asarray(true_logit, dtype=np.float64)
    if true_logit.shape != logits.shape[:1] or not np.isfinite(true_logit).all():
        raise InputError(f"expected one finite true-class logit for each of {len(logits)} rows")
    top = logits.max(axis=1)
    gaps, true_gap = top[:, None] - logits, (top - true_logit).mean()
    if not gaps.any():
        return 1.0
    # The loss is convex in 1/T, and flat where the gap that softmax expects is the true class's. The search
    # is in log T, by Newton's steps while they stay in the bracket and shrink fast, and else by bisection.
    low, high = np.log(gaps.mean() * np.array([1e-6, 1e6]))
    guess, step = (low + high) / 2, high - low
    while abs(step) > 1e-10:
        weights = np.exp(gaps * -np.exp(-guess))
        total = weights.sum(axis=1)
        weights *= gaps
        expected = weights.sum(axis=1) / total
        slope = (np.einsum("nk,nk->n", weights, gaps) / total - expected**2).mean() * np.exp(-guess)
        shortfall = true_gap - expected.mean()
        low, high = (guess, high) if shortfall > 0 else (low, guess)
        if abs(shortfall) < slope * min(high - low, abs(step) / 2):
            step = shortfall / slope
        else:
            step = (low + high) / 2 - guess
        guess += step
    return float(np.exp(guess))
