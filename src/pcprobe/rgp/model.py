"""The model's sizes, parameters and priors.

For row i, unit j and layers t = 0..T, with h⁽⁻¹⁾ = x:

    z_ij⁽ᵗ⁾ = w⁽ᵗ⁾·h_i⁽ᵗ⁻¹⁾ + b_j⁽ᵗ⁾,    h_ij⁽ᵗ⁾ = g(t, z_ij⁽ᵗ⁾),    y_iq = f(w̃·h_i⁽ᵀ⁾ + b̃_q) + N(0, σ²).

`hidden` holds the Gaussian process g, and `output` the Gaussian process f.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numba.extending import register_jitable
from numpy.typing import NDArray
from scipy.special import expit, gammaln, log_softmax

Array = NDArray[np.float64]

AMPLITUDE_SHAPE, AMPLITUDE_SCALE = 3.0, 2.0  # σ_g² is inverse gamma
LOG_R1_MEAN, LOG_R1_SD = 0.0, 2.0
LOG_R2_MEAN, LOG_R2_SD = float(np.log(0.5)), 0.5
LOG_SPREAD_SD = 0.3
EXACT_HARMONICS = 10  # an exact table has two points for each, and one for the constant
MAX_TERMS = 20
TERMS = np.arange(1, MAX_TERMS + 1)
LOG_TERMS_PRIOR = log_softmax(TERMS * np.log(5.0) - gammaln(TERMS + 1))  # Poisson(5) on 1..20


class Scales(NamedTuple):
    """The priors that differ between kinds of model."""

    bias_sd: float  # of the hidden biases
    slope_mean: float  # of β₂, which `slope_scale` multiplies
    slope_sd: float
    coefficient_sd: float  # of α and ξ
    spread: float  # the median spread of the argument of f, under an exact table; see `density`


PLAIN = Scales(bias_sd=1.0, slope_mean=0.0, slope_sd=1.0, coefficient_sd=1.0, spread=np.nan)
SHARED = Scales(bias_sd=0.3, slope_mean=1.0, slope_sd=0.1, coefficient_sd=3.0, spread=1.2)
"""Each layer is a line with a bend, and f is free enough to fit most links. Otherwise the layers must fold or
wiggle to help it, which they can do in many ways that are each narrow, and far from each other."""
PER_UNIT = PLAIN._replace(spread=0.7)
"""Units must fold to add up to a function of several projections, and a gentle f leaves that work to them."""


class Sizes(NamedTuple):
    inputs: int
    outputs: int
    layers: int
    width: int
    grid: int
    hidden_rows: int  # weight vectors in a hidden layer: 1 when its units share one
    output_rows: int


class Parameters(NamedTuple):
    """Views into the flat vector θ."""

    w_in: Array  # (hidden_rows, inputs)
    w_hidden: Array  # (layers - 1, hidden_rows, width)
    logs: Array  # log σ_g², log r₁, log r₂
    bias: Array  # (layers, width)
    w_out: Array  # (output_rows, width)
    bias_out: Array  # (outputs,)
    beta: Array  # coefficients of the mean of g
    table: Array  # (layers, grid): the look-up table, whitened


@register_jitable
def count_sparse(s: Sizes) -> int:
    """How many entries, at the start of θ, have the spike-and-slab prior."""
    return s.hidden_rows * (s.inputs + (s.layers - 1) * s.width)


@register_jitable
def unpack(theta: NDArray[Any], s: Sizes) -> Parameters:
    """θ, or anything else with an entry for each of its coordinates."""
    w_hidden = s.hidden_rows * s.inputs
    logs = count_sparse(s)
    bias = logs + 3
    w_out = bias + s.layers * s.width
    bias_out = w_out + s.output_rows * s.width
    beta = bias_out + s.outputs
    return Parameters(
        w_in=theta[:w_hidden].reshape(s.hidden_rows, s.inputs),
        w_hidden=theta[w_hidden:logs].reshape(s.layers - 1, s.hidden_rows, s.width),
        logs=theta[logs:bias],
        bias=theta[bias:w_out].reshape(s.layers, s.width),
        w_out=theta[w_out:bias_out].reshape(s.output_rows, s.width),
        bias_out=theta[bias_out:beta],
        beta=theta[beta : beta + 3],
        table=theta[beta + 3 :].reshape(s.layers, s.grid),
    )


@dataclass(frozen=True)
class Model:
    """Everything that fixes the prior. A depth of T means T + 1 hidden layers."""

    inputs: int
    outputs: int = 1
    depth: int = 1
    width: int = 5
    per_unit: bool = False
    spike_variance: float = 0.1
    grid_points: int = 41
    slope_scale: float = 1.0  # the mean of g is β·(1, t/T, slope_scale·z)
    rho: float = 1.0  # the unit of z in the kernel of g
    grid_limit: float = 6.0  # the grid is in units of ρ
    periodic: bool = True
    exact: bool = False  # whether the table determines g; see `hidden`
    noise_shape: float = 2.0  # σ² is inverse gamma
    noise_scale: float = 0.1

    @cached_property
    def sizes(self) -> Sizes:
        return Sizes(
            inputs=self.inputs,
            outputs=self.outputs,
            layers=self.depth + 1,
            width=self.width,
            grid=self.grid_points,
            hidden_rows=self.width if self.per_unit else 1,
            output_rows=self.outputs if self.per_unit else 1,
        )

    @cached_property
    def scales(self) -> Scales:
        if not self.exact:
            return PLAIN
        return PER_UNIT if self.per_unit else SHARED

    @cached_property
    def dimension(self) -> int:
        s = self.sizes
        return count_sparse(s) + s.layers * (s.width + s.grid) + s.output_rows * s.width + s.outputs + 6

    @cached_property
    def grid(self) -> Array:
        return np.linspace(-self.grid_limit, self.grid_limit, self.grid_points)

    @cached_property
    def period(self) -> float:
        """The length at which the grid closes into an evenly spaced ring."""
        return self.grid_points * 2 * self.grid_limit / (self.grid_points - 1)

    @cached_property
    def times(self) -> Array:
        """t/T for each layer."""
        return np.linspace(0.0, 1.0, self.depth + 1)


@dataclass
class Draw:
    """One value of every parameter."""

    theta: Array
    coefficients: Array  # α₀, α₁ and the L values of ξ
    noise: float  # σ²

    @property
    def terms(self) -> int:
        """L, the length of the Karhunen–Loève expansion."""
        return len(self.coefficients) - 2

    def copy(self) -> "Draw":
        return Draw(self.theta.copy(), self.coefficients.copy(), self.noise)


@register_jitable
def slab_log_odds(w: Any, spike_variance: float) -> Any:
    """Of one weight, or of an array of them."""
    return 0.5 * (np.log(spike_variance) + w * w * (1 / spike_variance - 1))


def slab_probability(w: Array, spike_variance: float) -> Array:
    return expit(slab_log_odds(w, spike_variance))


def log_prior(model: Model, theta: Array) -> float:
    """log p(θ) up to a constant, with the slab indicators summed out. An exact table's is in `density`."""
    sparse = count_sparse(model.sizes)
    w, logs, rest = theta[:sparse], theta[sparse : sparse + 3], theta[sparse + 3 :]
    spike = np.logaddexp(0, -slab_log_odds(w, model.spike_variance)).sum()
    amplitude = -AMPLITUDE_SHAPE * logs[0] - AMPLITUDE_SCALE * np.exp(-logs[0])
    return float(spike - 0.5 * (w @ w + rest @ rest) + amplitude + log_prior_rates(logs))


def log_prior_rates(logs: Array) -> float:
    """log p(log r₁, log r₂) up to a constant."""
    return -0.5 * (((logs[1] - LOG_R1_MEAN) / LOG_R1_SD) ** 2 + ((logs[2] - LOG_R2_MEAN) / LOG_R2_SD) ** 2)


def draw_prior(model: Model, rng: np.random.Generator) -> Draw:
    """Under an exact table the readout has yet to be standardised, which takes inputs; see `density`."""
    theta = rng.standard_normal(model.dimension)
    sparse = count_sparse(model.sizes)
    theta[:sparse] *= np.where(rng.random(sparse) < 0.5, np.sqrt(model.spike_variance), 1.0)
    p, scales = unpack(theta, model.sizes), model.scales
    p.bias[:] *= scales.bias_sd
    p.beta[2] = scales.slope_mean + scales.slope_sd * p.beta[2]
    p.logs[:] = (
        np.log(AMPLITUDE_SCALE / rng.gamma(AMPLITUDE_SHAPE)),
        rng.normal(LOG_R1_MEAN, LOG_R1_SD),
        rng.normal(LOG_R2_MEAN, LOG_R2_SD),
    )
    terms = rng.choice(TERMS, p=np.exp(LOG_TERMS_PRIOR))
    coefficients = scales.coefficient_sd * rng.standard_normal(terms + 2)
    return Draw(theta, coefficients, model.noise_scale / rng.gamma(model.noise_shape))


def draw_innovations(model: Model, rows: int, rng: np.random.Generator) -> Array:
    """e, shaped (layers, rows, width): the part of each unit that the look-up table leaves open."""
    return rng.standard_normal((model.depth + 1, rows, model.width))
