"""The gradient of the output layer's evidence, with (α, ξ) integrated out and L summed out.

The models are nested in L, so one Cholesky factor whitens the basis for them all, and each one's fit is the
last one's plus a term.
"""

import numpy as np

from pcprobe.rgp.mesh import compiled
from pcprobe.rgp.model import LOG_TERMS_PRIOR, MAX_TERMS, Array
from pcprobe.rgp.output import DECAY, RISE, STRETCH, basis

NEGLIGIBLE = 1e-3  # the gradient leaves out the largest L while their probability is below this


@compiled
def _whitener(psi: Array, noise: float) -> Array:
    """The inverse of the lower Cholesky factor of ψψᵀ + σ²I. Unlike LAPACK's wrappers, this never raises."""
    a, inverse = np.dot(psi, psi.T), np.eye(len(psi))
    for k in range(len(a)):
        pivot = 1 / np.sqrt(a[k, k] + noise)
        for j in range(len(a)):
            a[k, j] *= pivot
            inverse[k, j] *= pivot
        for i in range(k + 1, len(a)):
            factor = a[k, i]
            for j in range(len(a)):
                a[i, j] -= factor * a[k, j]
                inverse[i, j] -= factor * inverse[k, j]
    return inverse


@compiled
def _ends(whitener: Array, score: Array, noise: float) -> Array:
    """For each basis function that matters, the posterior probability that it is the last."""
    odds, evidence = np.full(len(score), -np.inf), 0.0
    for k in range(2, len(score)):
        evidence += score[k] ** 2 / (2 * noise) + np.log(whitener[k, k] * np.sqrt(noise))
        odds[k] = evidence + LOG_TERMS_PRIOR[k - 2]
    ends = np.exp(odds - odds.max())
    ends /= ends.sum()
    size = len(ends)
    while ends[size - 1] < NEGLIGIBLE:
        size -= 1
    return ends[:size]


@compiled
def _slopes(z: Array, psi: Array) -> Array:
    """The derivative in z of each basis function."""
    slopes = np.zeros_like(psi)
    slopes[1].fill(1.0)
    for k in range(len(psi) - 2):
        lower = STRETCH * k * RISE[k - 1]
        for i in range(len(z)):
            slopes[k + 2, i] = lower * psi[k + 1, i] - 2 * DECAY * z[i] * psi[k + 2, i]
    return slopes


@compiled
def evidence_back(top: Array, y: Array, noise: float) -> Array:
    """The gradient of log p(y | z, σ²) in `top`: z for each output, at the rows and then at the anchor."""
    outputs, rows = len(top), top.shape[1] - 1
    z = top[:, :rows].flatten()
    psi = basis(z, MAX_TERMS)
    whitener = _whitener(psi, noise)
    score = np.dot(whitener, np.dot(psi, y))
    ends = _ends(whitener, score, noise)
    whitener, psi = whitener[: len(ends), : len(ends)].copy(), psi[: len(ends)]
    white, dwhite = np.dot(whitener, psi), np.dot(whitener, _slopes(z, psi))

    residual, slope, dz, included = y.copy(), np.zeros(len(z)), np.zeros(len(z)), 1.0
    for k in range(len(ends)):
        coefficient, precision = score[k], ends[k] / noise
        for i in range(len(z)):
            residual[i] -= coefficient * white[k, i]
            slope[i] += coefficient * dwhite[k, i]
            dz[i] += precision * residual[i] * slope[i] - included * white[k, i] * dwhite[k, i]
        included -= ends[k]
    dtop = np.zeros_like(top)
    for q in range(outputs):
        for i in range(rows):
            dtop[q, i] = dz[q * rows + i]
    return dtop
