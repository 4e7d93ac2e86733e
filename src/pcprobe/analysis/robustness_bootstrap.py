"""Resampling by weights: a resample says how often each image, or seed, was drawn.

Weights are (item, 1 + resamples). Column 0 is all ones, so a statistic's first value is its estimate.
"""

from collections.abc import Sequence

import numpy as np

from pcprobe.compiled import compiler

MOST_IN_32_BITS = 65_535
"""Up to so many images, twice the number of pairs of a correct prediction and an error fits in 32 bits."""
BLOCK = 64
"""Resamples that are drawn together and then written as columns, to keep one copy of the weights."""


def draw_weights(strata: Sequence[int], resamples: int, seed: Sequence[int]) -> np.ndarray:
    """Draw each stratum's items with replacement. The strata are consecutive, with the given sizes."""
    # NumPy promises that this stream, unlike Generator's, never changes, so a later audit draws the same.
    random = np.random.RandomState(seed)
    weights = np.ones((sum(strata), 1 + resamples), np.uint8)
    for first in range(1, 1 + resamples, BLOCK):
        block = weights[:, first : first + BLOCK].T.copy()
        for row in block:
            row[:] = np.concatenate(
                [np.bincount(random.randint(n, size=n), minlength=n) for n in strata if n]
            )
        weights[:, first : first + BLOCK] = block.T
    return weights


def ranking(correct: np.ndarray, confidence: np.ndarray) -> np.ndarray:
    """The images from least to most confident, with each error twice: before and after those it ties with.

    A correct prediction then follows two copies of each error that it beats, and one of each that it ties.
    Any subset of the images keeps that property, so one sort serves every image set and resample.
    """
    errors = np.flatnonzero(~correct)
    images = np.concatenate([errors, np.flatnonzero(correct), errors])
    return images[np.argsort(confidence[images], kind="stable")]


@compiler()
def _count(ranked: np.ndarray, correct: np.ndarray, weights: np.ndarray, counts: np.ndarray) -> None:
    won, right, wrong = counts[0], counts[1], counts[2]
    for image in ranked:
        weight = weights[image]
        if correct[image]:
            for column in range(len(weight)):
                won[column] += weight[column] * wrong[column]
                right[column] += weight[column]
        else:
            for column in range(len(weight)):
                wrong[column] += weight[column]


def weighted_auroc2(ranked: np.ndarray, correct: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """AUROC₂ of the `ranked` images in each column of weights; NaN where it is undefined.

    The counts are integers, so the result has the same bits on every machine.
    """
    counts = np.zeros((3, weights.shape[1]), np.int32 if len(weights) <= MOST_IN_32_BITS else np.int64)
    _count(ranked, correct, weights, counts)
    won, right, wrong = counts.astype(np.float64)
    with np.errstate(invalid="ignore"):
        return won / (right * wrong)


def weighted_mean(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """(image, …) → (…, 1 + resamples)."""
    with np.errstate(invalid="ignore"):
        return np.einsum("i...,ir->...r", values.astype(np.float64), weights) / weights.sum(axis=0)


def mean_over_seeds(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Both are (seed, 1 + resamples). A value that is undefined spoils just the resamples that drew it."""
    with np.errstate(invalid="ignore"):
        return np.where(weights > 0, values * weights, 0).sum(axis=0) / len(values)
