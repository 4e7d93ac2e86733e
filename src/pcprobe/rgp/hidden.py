"""The Gaussian process g(t, z) over layer and input, through its look-up table.

The table's departure from its mean is σ_g·K_t^½ U K_z^½, with U standard normal. Given the table, a unit is

    h = η·β + σ_g·(K_t^½ U)_t·φ(z) + σ_g·√v(z)·e,    φ(z) = K_z^-½ c(grid, z),    v(z) = 1 − |φ(z)|².

The roots are symmetric, so that an entry of U acts locally and its effect changes slowly with r₁ and r₂.

A table with open ends knows nothing of g beyond them: there v = 1, and a unit is independent noise, not a
function of z. A periodic table joins the ends, so that v stays near the jitter everywhere. Its kernel is the
sum of exp(−r₂Δz²) over all shifts by one period, which changes nothing between nearby inputs.

An exact table is periodic too, and its kernel keeps just as many harmonics as its points determine. So v = 0,
K_z needs no jitter, and there is no e for a high gain to amplify. U then holds the table's whitened
Fourier coefficients, and K_t^½ is a Cholesky factor. `ring` is the compiled form of this case.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from pcprobe.rgp.model import EXACT_HARMONICS, Array, Model, unpack

JITTER = 1e-6
HARMONICS = np.arange(25)  # of the periodic kernel; the rest weigh under 1e-8 for r₂ < 2


class Factor(NamedTuple):
    """One factor of the table's covariance."""

    root: Array
    inverse_root: Array
    log_determinant: float


def correlation(a: Array, b: Array, log_rate: float) -> Array:
    """exp(−r·(a − b)²) for every pair, shaped (*a.shape, len(b))."""
    exponent = a[..., None] - b
    exponent *= exponent
    exponent *= -np.exp(log_rate)
    # The floor changes nothing at double precision, and keeps slow subnormal numbers out of later products.
    return np.exp(np.maximum(exponent, -200.0, out=exponent), out=exponent)


def _harmonics(model: Model) -> np.ndarray:
    return HARMONICS[: EXACT_HARMONICS + 1] if model.exact else HARMONICS


def _waves(model: Model, z: Array) -> Array:
    """The cosine and sine of every harmonic at a flat z, interleaved."""
    powers = np.empty((len(z), len(_harmonics(model))), complex)
    powers[:, 0], powers[:, 1:] = 1, np.exp(2j * np.pi / model.period * z)[:, None]
    return np.cumprod(powers, axis=1, out=powers).view(np.float64)


@lru_cache(maxsize=32)
def _wave_variances(model: Model, log_r2: float) -> Array:
    """The periodic kernel's share in each of the `_waves`."""
    power = np.exp(-np.minimum((np.pi * _harmonics(model) / model.period) ** 2 * np.exp(-log_r2), 200.0))
    power[0] /= 2
    return np.repeat(power / power.sum(), 2)


@lru_cache(maxsize=32)
def _weighted_waves(model: Model, log_r2: float) -> Array:
    return (_waves(model, model.grid) * _wave_variances(model, log_r2)).T


def grid_correlation(model: Model, z: Array, log_r2: float, right: Array) -> Array:
    """c(z, grid) @ right, for a flat z."""
    if model.periodic:
        return _waves(model, z) @ (_weighted_waves(model, log_r2) @ right)
    return correlation(z, model.grid, log_r2) @ right


def _factor(matrix: Array, scale: float) -> Factor:
    values, vectors = np.linalg.eigh(matrix)
    roots = np.sqrt((values + JITTER) * scale)
    return Factor((vectors * roots) @ vectors.T, (vectors / roots) @ vectors.T, 2 * np.log(roots).sum())


@lru_cache(maxsize=32)
def layer_factor(model: Model, log_r1: float) -> Factor:
    """K_t, with a unit diagonal. A small r₁ couples the layers; a large one makes them independent."""
    return _factor(correlation(model.times, model.times, log_r1), 1 / (1 + JITTER))


def layer_root(model: Model, log_r1: float) -> Array:
    if not model.exact:
        return layer_factor(model, log_r1).root
    jittered = correlation(model.times, model.times, log_r1) + JITTER * np.eye(model.depth + 1)
    return np.asarray(np.linalg.cholesky(jittered / (1 + JITTER)), np.float64)


@lru_cache(maxsize=32)
def input_factor(model: Model, log_r2: float) -> Factor:
    """K_z."""
    return _factor(grid_correlation(model, model.grid, log_r2, np.eye(model.grid_points)), 1.0)


def features(model: Model, z: Array, log_r2: float) -> tuple[Array, Array]:
    """φ(z), shaped (*z.shape, grid), and v(z)."""
    if model.exact:
        waves = _waves(model, z.ravel() / model.rho) * np.sqrt(_wave_variances(model, log_r2))
        waves[:, 1] = waves[:, 0]  # The constant has no sine.
        return waves[:, 1:].reshape(*z.shape, -1), np.zeros_like(z)
    phi = grid_correlation(model, z.ravel() / model.rho, log_r2, input_factor(model, log_r2).inverse_root)
    return phi.reshape(*z.shape, -1), 1 - np.einsum("ij,ij->i", phi, phi).reshape(z.shape)


class Network:
    """The hidden layers at one value of θ. Weights, biases and β are views into θ."""

    def __init__(self, model: Model, theta: Array) -> None:
        self.model = model
        self.p = unpack(theta, model.sizes)
        self.amplitude = np.exp(0.5 * self.p.logs[0])
        self.curves = self.amplitude * layer_root(model, self.p.logs[1]) @ self.p.table

    def weights(self, layer: int) -> Array:
        return self.p.w_hidden[layer - 1] if layer else self.p.w_in

    def preactivation(self, layer: int, below: Array) -> Array:
        return below @ self.weights(layer).T + self.p.bias[layer]

    def moments(self, layer: int, z: Array) -> tuple[Array, Array]:
        """The mean and standard deviation of g(layer, z), given the table."""
        phi, v = features(self.model, z, self.p.logs[2])
        beta = self.p.beta
        trend = beta[0] + beta[1] * self.model.times[layer] + beta[2] * self.model.slope_scale * z
        wiggle = (phi.reshape(z.size, -1) @ self.curves[layer]).reshape(z.shape)
        return trend + wiggle, self.amplitude * np.sqrt(v)

    def forward(self, x: Array, innovations: Array | None = None) -> tuple[list[Array], list[Array]]:
        """Each layer's z and h, shaped (rows, width). Without innovations, e = 0."""
        inputs, units = [], [x]
        for layer in range(self.model.depth + 1):
            inputs.append(self.preactivation(layer, units[-1]))
            mean, sd = self.moments(layer, inputs[-1])
            units.append(mean if innovations is None else mean + sd * innovations[layer])
        return inputs, units[1:]

    def readout(self, top: Array) -> Array:
        """The argument of f, shaped (rows, outputs)."""
        return top @ self.p.w_out.T + self.p.bias_out


def project(model: Model, theta: Array, x: Array, innovations: Array | None = None) -> Array:
    """Push x through every hidden layer, to the argument of f."""
    network = Network(model, theta)
    return network.readout(network.forward(x, innovations)[1][-1])
