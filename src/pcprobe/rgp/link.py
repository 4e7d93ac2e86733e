"""The output Gaussian process f, compiled: its evidence given z, the gradient of that, and a draw of f.

(α, ξ) are integrated out and L is summed out. The models are nested in L, so one Cholesky factor serves them
all. It is safe to square z here, because `density` standardises it.
"""

from typing import NamedTuple

import numpy as np

from pcprobe.rgp.mesh import compiled
from pcprobe.rgp.model import LOG_TERMS_PRIOR, MAX_TERMS, Array
from pcprobe.rgp.output import DECAY, FALL, HEIGHT, RISE, STRETCH

SIZE = MAX_TERMS + 2  # basis functions
PADDED = SIZE + 2  # with y and a row of zeros, which makes whole vector registers
NEGLIGIBLE = 1e-4  # the gradient leaves out the largest L while their probability is below this


class Link(NamedTuple):
    log_evidence: float  # log p(y | z, σ²), less a constant
    noise: float  # σ²
    ridge: float  # σ² over the prior variance of a coefficient
    design: Array  # (PADDED, len(z)): the basis, then y
    factor: Array  # the upper Cholesky factor of design·designᵀ + ridge·I, right of its diagonal
    pivots: Array  # the reciprocals of its diagonal
    ends: Array  # for each basis function, the posterior probability that it is the last
    misfits: Array  # the least of SSE + ridge·|(α, ξ)|² if it is


@compiled
def _design(z: Array, y: Array) -> Array:
    design = np.empty((PADDED, len(z)))
    for i in range(len(z)):
        # The floor keeps slow subnormal numbers out of later products.
        design[2, i] = HEIGHT * np.exp(-min(DECAY * z[i] * z[i], 200.0))
    for i in range(len(z)):
        design[0, i], design[1, i], design[SIZE, i], design[SIZE + 1, i] = 1.0, z[i], y[i], 0.0
    for k in range(MAX_TERMS - 1):
        rise, fall = RISE[k] * STRETCH, FALL[k]
        before, here, after = design[k + 1], design[k + 2], design[k + 3]
        for i in range(len(z)):
            after[i] = rise * z[i] * here[i] - fall * before[i]
    return design


@compiled
def _gram(design: Array) -> Array:
    """design·designᵀ, on and above its diagonal. Summing by blocks is faster than BLAS at this shape."""
    gram = np.zeros((PADDED, PADDED))
    for j in range(0, PADDED, 3):
        for k in range(j, PADDED, 3):
            aa = ab = ac = ba = bb = bc = ca = cb = cc = 0.0
            for i in range(design.shape[1]):
                a, b, c = design[j, i], design[j + 1, i], design[j + 2, i]
                u, v, w = design[k, i], design[k + 1, i], design[k + 2, i]
                aa, ab, ac = aa + a * u, ab + a * v, ac + a * w
                ba, bb, bc = ba + b * u, bb + b * v, bc + b * w
                ca, cb, cc = ca + c * u, cb + c * v, cc + c * w
            gram[j, k], gram[j, k + 1], gram[j, k + 2] = aa, ab, ac
            gram[j + 1, k], gram[j + 1, k + 1], gram[j + 1, k + 2] = ba, bb, bc
            gram[j + 2, k], gram[j + 2, k + 1], gram[j + 2, k + 2] = ca, cb, cc
    return gram


@compiled
def fit(z: Array, y: Array, noise: float, coefficient_sd: float) -> Link:
    ridge = noise / coefficient_sd**2
    design = _design(z, y)
    factor, pivots, row = _gram(design), np.empty(SIZE), np.empty(PADDED)
    ends, misfits = np.zeros(SIZE), np.empty(SIZE)
    misfit, volume, best = factor[SIZE, SIZE], -0.5 * len(z) * np.log(noise), -np.inf
    for k in range(SIZE):
        for j in range(PADDED):
            row[j] = factor[k, j]
        for i in range(k):
            share = factor[i, k]
            for j in range(PADDED):
                row[j] -= share * factor[i, j]
        pivot = pivots[k] = 1 / np.sqrt(row[k] + ridge)
        for j in range(PADDED):
            factor[k, j] = row[j] * pivot
        misfit -= factor[k, SIZE] ** 2
        volume += np.log(pivot * np.sqrt(ridge))
        misfits[k] = misfit
        if k >= 2:
            ends[k] = LOG_TERMS_PRIOR[k - 2] + volume - misfit / (2 * noise)
            best = max(best, ends[k])
    total = 0.0
    for k in range(2, SIZE):
        ends[k] = np.exp(ends[k] - best)
        total += ends[k]
    for k in range(SIZE):
        ends[k] /= total
    return Link(best + np.log(total), noise, ridge, design, factor, pivots, ends, misfits)


@compiled
def _whitener(link: Link, size: int) -> Array:
    """The leading rows of the inverse of the lower Cholesky factor."""
    inverse, row = np.empty((size, PADDED)), np.empty(PADDED)
    for k in range(size):
        for j in range(PADDED):
            row[j] = 0.0
        row[k] = 1.0
        for i in range(k):
            share = link.factor[i, k]
            for j in range(PADDED):
                row[j] -= share * inverse[i, j]
        for j in range(PADDED):
            inverse[k, j] = row[j] * link.pivots[k]
    return inverse


@compiled
def fit_back(link: Link) -> tuple[Array, float]:
    """The gradient of the log evidence in z and in log σ².

    It is the posterior mean of the log-likelihood's gradient, which needs only two moments of c = (α, ξ).
    """
    size, design, noise = SIZE, link.design, link.noise
    while size > 3 and link.ends[size - 1] < NEGLIGIBLE:
        size -= 1
    whitener = _whitener(link, size)
    # With −1 appended to c, c·design is minus the residual. `roots`ᵀ`roots` is the mean of ccᵀ/σ².
    roots, mean, included = np.empty((2 * size, PADDED)), np.zeros(PADDED), 1.0
    mean[SIZE], dnoise = -1.0, -0.5 * design.shape[1]
    for k in range(size):
        score, of_mean, of_spread = link.factor[k, SIZE], np.sqrt(link.ends[k] / noise), np.sqrt(included)
        for j in range(PADDED):
            mean[j] += score * whitener[k, j]
            roots[2 * k, j], roots[2 * k + 1, j] = of_mean * mean[j], of_spread * whitener[k, j]
        dnoise += 0.5 * (link.ends[k] * link.misfits[k] / noise + included)
        included = max(included - link.ends[k], 0.0)
    z, dz, moments = design[1], np.zeros(design.shape[1]), np.empty(PADDED)
    for k in range(size):
        for j in range(PADDED):
            moments[j] = 0.0
        for i in range(2 * k, 2 * size):  # Earlier rows of `roots` have no coefficient k.
            share = roots[i, k]
            for j in range(PADDED):
                moments[j] += share * roots[i, j]
        dnoise -= 0.5 * link.ridge * moments[k]
        if k == 0:
            continue
        # A basis function's slope is `lower` times the one before it, less `decay`·z times itself.
        lower, decay = (1.0, 0.0) if k == 1 else (STRETCH * (k - 2) * RISE[k - 3], 2 * DECAY)
        before, here = design[k - 1], design[k]
        for i in range(len(z)):
            pull = 0.0
            for j in range(SIZE + 1):
                pull += moments[j] * design[j, i]
            dz[i] -= pull * (lower * before[i] - decay * z[i] * here[i])
    return dz, dnoise


@compiled
def draw_coefficients(link: Link, rng: np.random.Generator) -> Array:
    """L and then (α, ξ), from their exact conditional."""
    size, left = 3, rng.random() - link.ends[2]
    while size < SIZE and left > 0:
        left -= link.ends[size]
        size += 1
    whitener, coefficients = _whitener(link, size), np.zeros(size)
    for k in range(size):
        white = link.factor[k, SIZE] + np.sqrt(link.noise) * rng.standard_normal()
        for j in range(size):
            coefficients[j] += white * whitener[k, j]
    return coefficients
