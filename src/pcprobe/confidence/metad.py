"""Meta-d′ for two-class rating data, by maximum likelihood under equal variances.

Meta-d′ is the d′ of an ideal observer whose ratings, given each stimulus and response, best match the
observed ones. That observer keeps the observed relative criterion c/d′.

Counts have shape (2, 2K) for K ratings. A row is a stimulus. Columns run from the surest "first class"
response down to the least sure, then from the least sure "second class" response up to the surest.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import minimize
from scipy.special import log_ndtr, ndtri
from threadpoolctl import ThreadpoolController

from pcprobe.confidence.metrics import Undefined, checked, require_both_outcomes
from pcprobe.errors import InputError

MAX_RATINGS = 21
MAX_META_D = 10.0


@dataclass(frozen=True)
class MetaD:
    d_prime: float
    criterion: float
    meta_d_prime: float
    m_ratio: float
    padding: float


def rating_counts(
    stimulus: ArrayLike, response: ArrayLike, confidence: ArrayLike, *, scale: ArrayLike | None = None
) -> np.ndarray:
    """Count trials. Stimulus and response are 0 or 1; `scale` lists the ratings (default: those used)."""
    if not (np.isin(stimulus, (0, 1)).all() and np.isin(response, (0, 1)).all()):
        raise InputError("stimulus and response must hold only 0 and 1")
    stimulus, confidence = checked(stimulus, confidence)
    response, confidence = checked(response, confidence)
    scale = np.unique(confidence if scale is None else scale)
    k = len(scale)
    if k > MAX_RATINGS:
        raise Undefined(
            f"confidence has {k:,} distinct values, and meta-d′ takes at most {MAX_RATINGS} ratings; "
            "bin it first (--ratings)"
        )
    if not np.isin(confidence, scale).all():
        raise InputError(f"the rating {confidence[~np.isin(confidence, scale)][0]} is not on the scale")
    rating = scale.searchsorted(confidence)
    cell = stimulus * 2 * k + np.where(response, k + rating, k - 1 - rating)
    return np.bincount(cell, minlength=4 * k).reshape(2, 2 * k)


def response_counts(stimulus: np.ndarray, response: np.ndarray) -> np.ndarray:
    """Count trials by stimulus (row) and response (column), each 0 or 1."""
    return np.bincount(2 * stimulus.astype(bool) + response, minlength=4).reshape(2, 2)


def quantile_ratings(confidence: ArrayLike, ratings: int) -> np.ndarray:
    """Cut confidence into ratings 0, 1, … that are as equally used as its ties allow."""
    _, level, counts = np.unique(confidence, return_inverse=True, return_counts=True)
    # Tied values all go to the bin that holds the middle of their ranks. Doubling keeps that a whole number.
    doubled_middle = 2 * counts.cumsum() - counts
    rating_of_level = ratings * doubled_middle // (2 * counts.sum())
    return rating_of_level[level]


def sensitivity(trials: np.ndarray, *, padding: float = 0.5) -> tuple[float, float]:
    """d′ and the criterion, from the (stimulus, response) counts with `padding` added to each."""
    _require_both_classes(trials)
    trials = trials + padding
    if not trials.all():
        raise Undefined("a combination of stimulus and response never occurs; use padding above 0")
    false_alarm, hit = ndtri(trials[:, 1] / trials.sum(axis=1))
    return float(hit - false_alarm), float(-(hit + false_alarm) / 2)


def meta_d(counts: ArrayLike, *, padding: float | None = None) -> MetaD:
    """Fit meta-d′ after adding `padding` to every cell: by default 1/(2K), which keeps empty cells finite."""
    counts = np.asarray(counts, dtype=np.float64)
    if counts.ndim != 2 or len(counts) != 2 or counts.shape[1] % 2 or not counts.size:
        raise InputError(f"counts must have shape (2, 2 × ratings), not {counts.shape}")
    k = counts.shape[1] // 2
    padding = 1 / (2 * k) if padding is None else padding
    if not (np.isfinite(counts + padding).all() and counts.min() >= 0 and padding >= 0):
        raise InputError("counts and padding must be finite and not negative")
    said_first, said_second = np.fliplr(counts[:, :k]), counts[:, k:]
    cells = np.stack([said_first, said_second], axis=1)  # By stimulus, response and rising rating.
    _require_information(cells)
    cells += padding
    if not cells.all():
        raise Undefined("a combination of stimulus, response and rating never occurs; use padding above 0")
    d_prime, criterion = sensitivity(cells.sum(axis=2), padding=0)
    if abs(d_prime) < 1e-9:
        raise Undefined("d′ is 0: responses do not depend on the stimulus, so c/d′ and M-ratio have no value")
    fitted = _fit(cells / cells.sum(), d_prime, criterion)
    return MetaD(d_prime, criterion, fitted, fitted / d_prime, padding)


def _require_both_classes(trials: np.ndarray) -> None:
    if not trials.sum(axis=1).all():
        raise Undefined("only one of the two stimuli occurs")
    if not trials.sum(axis=0).all():
        raise Undefined("only one of the two responses occurs")


def _require_information(cells: np.ndarray) -> None:
    """Refuse data whose fit would describe the padding alone."""
    trials = cells.sum(axis=2)
    _require_both_classes(trials)
    require_both_outcomes(trials.trace(), trials[0, 1] + trials[1, 0])
    if np.count_nonzero(cells.sum(axis=(0, 1))) < 2:
        raise Undefined("every trial has the same rating")


# On matrices this small, BLAS threads only wait for each other: 20 times slower on a busy machine.
@ThreadpoolController().wrap(limits=1)
def _fit(shares: np.ndarray, d_prime: float, criterion: float) -> float:
    k = shares.shape[2]
    sign = np.array([-1.0, 1.0])
    # How far the response criterion lies beyond each stimulus's mean, towards each response, per meta-d′.
    slope = sign * (criterion / d_prime - sign[:, None] / 2)
    # With d′ near 0 the slope is huge. Rescaling keeps the optimiser's steps of one size.
    unit = max(1.0, np.abs(slope).max())
    bounds = [(-MAX_META_D * unit, MAX_META_D * unit)] + [(-25.0, 5.0)] * (2 * k - 2)
    fits = [
        minimize(
            _loss,
            np.append(start * unit, np.full(2 * k - 2, np.log(1.5 / k))),
            args=(shares, slope / unit),
            jac=True,
            method="L-BFGS-B",
            bounds=bounds,
            options={"ftol": 1e-15, "gtol": 1e-10, "maxiter": 2000, "maxcor": 30},
        )
        for start in (d_prime, -d_prime)
    ]
    best = min(fits, key=lambda fit: fit.fun)
    if abs(best.x[0]) > 0.999 * MAX_META_D * unit or not np.abs(best.jac).max() < 1e-5:
        raise Undefined(f"the likelihood has no maximum with meta-d′ within ±{MAX_META_D:g}")
    return float(best.x[0] / unit)


def _loss(parameters: np.ndarray, shares: np.ndarray, slope: np.ndarray) -> tuple[float, np.ndarray]:
    """−log P(rating | stimulus, response) per trial, and its gradient.

    The parameters are meta-d′, then for each response the logs of the steps between its rating criteria.
    """
    steps = np.exp(parameters[1:]).reshape(2, -1)
    lower = parameters[0] * slope[:, :, None] + np.hstack([np.zeros((2, 1)), steps.cumsum(axis=1)])
    upper = np.dstack([lower[:, :, 1:], np.full((2, 2), np.inf)])
    # The normal mass between the criteria, taken in the nearer tail so that it cannot round to 0.
    near, far = log_ndtr(np.minimum(upper, -lower)), log_ndtr(np.minimum(lower, -upper))
    log_rating = near + np.log(-np.expm1(np.minimum(far - near, -1e-300)))
    log_response, responses = log_ndtr(-lower[:, :, 0]), shares.sum(axis=2)
    loss = (responses * log_response).sum() - (shares * log_rating).sum()

    log_density = -(lower**2 + np.log(2 * np.pi)) / 2
    pull = shares * np.exp(np.minimum(log_density - log_rating, 300))
    pull[:, :, 1:] -= shares[:, :, :-1] * np.exp(
        np.minimum(log_density[:, :, 1:] - log_rating[:, :, :-1], 300)
    )
    pull[:, :, 0] -= responses * np.exp(log_density[:, :, 0] - log_response)
    # A step moves its own criterion and all those beyond it.
    by_criterion = pull.sum(axis=0)[:, 1:]
    by_step = np.fliplr(np.fliplr(by_criterion).cumsum(axis=1)) * steps
    return loss, np.append((pull.sum(axis=2) * slope).sum(), by_step)
