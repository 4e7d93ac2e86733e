"""The output Gaussian process f(z) = α₀ + α₁z + Σ_{l<L} √λ_l ξ_l φ_l(z), and its conjugate updates.

λ_l and φ_l are the eigenpairs of exp(−Δz²/2) under N(0, 4). With u = √(2κ)·z, the products √λ_l φ_l obey
the Hermite recurrence ψ_{l+1} = RISE_l·u·ψ_l − FALL_l·ψ_{l−1}.
"""

import numpy as np
from numba.extending import register_jitable
from scipy.linalg.lapack import dtrtrs

from pcprobe.rgp.hidden import project
from pcprobe.rgp.model import MAX_TERMS, TERMS, Array, Draw, Model

_A = 1 / 16
_KAPPA = 17**0.5 / 16
_B = 0.5 / (_A + 0.5 + _KAPPA)
HEIGHT = (1 - _B) ** 0.5 * (_KAPPA / _A) ** 0.25
DECAY = _KAPPA - _A
STRETCH = (2 * _KAPPA) ** 0.5
RISE = np.sqrt(2 * _B / TERMS)
FALL = _B * np.sqrt((TERMS - 1) / TERMS)


@register_jitable
def basis(z: Array, terms: int) -> Array:
    """1, z and the first `terms` values of √λ_l φ_l(z) for a flat z, shaped (terms + 2, len(z))."""
    psi = np.empty((terms + 2, len(z)))
    psi[0].fill(1.0)
    np.multiply(z, 1.0, psi[1])
    near = np.minimum(np.maximum(z, -32.0), 32.0)  # further out every term is zero, and its factors overflow
    np.exp(np.log(HEIGHT) - DECAY * near * near, psi[2])
    for k in range(terms - 1):
        np.subtract(RISE[k] * STRETCH * near * psi[k + 2], FALL[k] * psi[k + 1], psi[k + 3])
    return psi


def evaluate(z: Array, coefficients: Array) -> Array:
    return (coefficients @ basis(z.ravel(), len(coefficients) - 2)).reshape(z.shape)


def regress(model: Model, draw: Draw, x: Array, innovations: Array | None = None) -> Array:
    """The regression function of one draw, shaped (rows, outputs)."""
    return evaluate(project(model, draw.theta, x, innovations), draw.coefficients)


def simulate(
    model: Model, draw: Draw, x: Array, innovations: Array | None, rng: np.random.Generator
) -> Array:
    return rng.normal(regress(model, draw, x, innovations), np.sqrt(draw.noise))


def log_normal(value: Array | float, mean: Array | float, sd: Array | float) -> Array:
    return -0.5 * ((value - mean) / sd) ** 2 - np.log(sd) - 0.5 * np.log(2 * np.pi)


class Regression:
    """The posterior of (α, ξ) given z, y and σ², for every L at once.

    The models are nested, so the leading blocks of one triangular factor serve them all. It comes from a QR
    decomposition, because z can be too large to square safely.
    """

    def __init__(self, z: Array, y: Array, noise: float) -> None:
        size = MAX_TERMS + 2
        data = np.vstack([basis(z.ravel(), MAX_TERMS), y.ravel()]).T / np.sqrt(noise)
        factor = np.asarray(np.linalg.qr(np.vstack([data, np.eye(size, size + 1)]), mode="r"))
        self.root, self.score = factor[:size, :size], factor[:, size]
        misfit = np.cumsum(self.score[::-1] ** 2)[::-1][1:]
        volume = np.cumsum(np.log(np.abs(np.diag(self.root))))
        #: log p(y | z, σ², L) for L = 1..20
        self.log_evidence = -(0.5 * misfit + volume + 0.5 * y.size * np.log(2 * np.pi * noise))[2:]

    def coefficients(self, terms: int, normals: Array) -> Array:
        """Map standard normal values to a posterior draw; zeros give the posterior mean."""
        size = terms + 2
        return dtrtrs(self.root[:size, :size], self.score[:size] + normals)[0]

    def draw(self, terms: int, rng: np.random.Generator) -> Array:
        return self.coefficients(terms, rng.standard_normal(terms + 2))


def draw_noise(model: Model, residuals: Array, rng: np.random.Generator) -> float:
    """σ² from its full conditional."""
    scale = model.noise_scale + 0.5 * float((residuals**2).sum())
    return scale / rng.gamma(model.noise_shape + residuals.size / 2)
