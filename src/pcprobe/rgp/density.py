"""The density that the default sampler explores, compiled, with its gradient.

A point is θ, then the log of a spread for each row of w̃, then log σ². It differs from θ in its readout: w̃
gives only a direction, and is scaled until the argument of f has that spread over the reference inputs,
around a mean of b̃. That is a prior on w̃ and b̃ given the hidden layers. Under it f sees the data in the range
that its basis covers, whatever the layers' gain and offset, so the posterior does not tie those to a ridge.
"""

from typing import NamedTuple

import numpy as np

from pcprobe.rgp import link
from pcprobe.rgp import model as priors
from pcprobe.rgp.mesh import compiled
from pcprobe.rgp.model import Array, Sizes, count_sparse, unpack
from pcprobe.rgp.ring import Ring, forward, forward_back

FLAT = 1e-8  # variation below this is not scaled up, so that rounding errors never reach f


class Target(NamedTuple):
    y: Array  # (outputs × rows with a y,)
    sizes: Sizes
    ring: Ring
    x: Array  # (inputs, rows): the rows that have a y come first
    first_reference: int  # this row and those after it are the reference inputs
    spike_variance: float
    noise_shape: float
    noise_scale: float
    coefficient_sd: float
    #: Of each coordinate's Gaussian prior. A weight's is the slab. σ_g² and σ² have an infinite sd.
    means: Array
    sds: Array


class State(NamedTuple):
    """A point of the density prior × evidence^power."""

    point: Array
    log_evidence: float
    power: float


@compiled
def accepts(log_ratio: float, rng: np.random.Generator) -> bool:
    """The Metropolis rule. NaN is a rejection."""
    return log_ratio > np.log(rng.random())


@compiled
def slab_chance(w: float, spike_variance: float) -> float:
    return 1 / (1 + np.exp(-priors.slab_log_odds(w, spike_variance)))


@compiled
def log_prior(point: Array, target: Target, gradient: Array) -> float:
    """Less a constant. Also fills in its gradient."""
    total, sparse, spike = 0.0, count_sparse(target.sizes), target.spike_variance
    for k in range(len(point)):
        standard = (point[k] - target.means[k]) / target.sds[k]
        total -= 0.5 * standard**2
        gradient[k] = -standard / target.sds[k]
    for k in range(sparse):
        in_slab = slab_chance(point[k], spike)
        total -= np.log(in_slab)
        gradient[k] -= point[k] * (1 - in_slab) * (1 / spike - 1)
    for k, shape, scale in (
        (sparse, priors.AMPLITUDE_SHAPE, priors.AMPLITUDE_SCALE),
        (len(point) - 1, target.noise_shape, target.noise_scale),
    ):
        total -= shape * point[k] + scale * np.exp(-point[k])
        gradient[k] = scale * np.exp(-point[k]) - shape
    return total


@compiled
def _standardise(top: Array, guide: Array, first_reference: int) -> tuple[float, float]:
    """In place. Returns the mean that was taken off, and the factor that was then applied.

    The result rises with the `guide`, if that is not empty. Under shared weights a layer's gain often changes
    sign, which would otherwise mirror the data about b̃, and so cut the density in two.
    """
    reference, mean, variance = top[first_reference:], 0.0, 0.0
    for i in range(len(reference)):
        mean += reference[i]
    mean /= len(reference)
    for i in range(len(reference)):
        variance += (reference[i] - mean) ** 2
    factor = 1 / np.sqrt(variance / len(reference) + FLAT**2)
    covariance = 0.0
    for i in range(first_reference, len(guide)):
        covariance += (top[i] - mean) * guide[i]
    if covariance < 0:
        factor = -factor
    for i in range(len(top)):
        top[i] = (top[i] - mean) * factor
    return mean, factor


@compiled
def _standardise_back(standard: Array, first_reference: int, factor: float, gradient: Array) -> float:
    """In place. Returns the gradient in the log of the factor."""
    total, along, count = 0.0, 0.0, len(standard) - first_reference
    for i in range(len(standard)):
        total += gradient[i]
        along += gradient[i] * standard[i]
    for i in range(len(standard)):
        through_moments = (total + along * standard[i]) / count if i >= first_reference else 0.0
        gradient[i] = factor * (gradient[i] - through_moments)
    return along


@compiled
def evaluate(point: Array, target: Target, gradient: Array) -> tuple[link.Link, Array]:
    """The fit of f at a point, and what `_standardise` did to each row of the readout.

    Unless `gradient` is empty, the gradient of the log evidence is added to it.
    """
    s, noise = target.sizes, np.exp(point[-1])
    end, rows = len(point) - s.output_rows - 1, len(target.y) // s.outputs
    p = unpack(point[:end], s)
    top, tape = forward(p, target.x, target.ring)
    scalings, z = np.empty((len(top), 2)), np.empty(len(target.y))
    guide = tape.values[0, 0, 0] if s.hidden_rows == 1 else np.empty(0)
    for r in range(len(top)):
        scalings[r, 0], scalings[r, 1] = _standardise(top[r], guide, target.first_reference)
    for q in range(s.outputs):
        r, own = q % len(top), z[q * rows :]
        spread, centre = np.exp(point[end + r]), p.bias_out[q]
        for i in range(rows):
            own[i] = centre + spread * top[r, i]
    fitted = link.fit(z, target.y, noise, target.coefficient_sd)
    if len(gradient) == 0:
        return fitted, scalings

    d, dtop = unpack(gradient[:end], s), np.zeros(top.shape)
    dz, dnoise = link.fit_back(fitted)
    gradient[-1] += dnoise
    for q in range(s.outputs):
        r, own, dcentre = q % len(top), dz[q * rows :], 0.0
        spread = np.exp(point[end + r])
        for i in range(rows):
            dtop[r, i] += spread * own[i]
            dcentre += own[i]
        d.bias_out[q] += dcentre
    for r in range(len(top)):
        gradient[end + r] += _standardise_back(top[r], target.first_reference, scalings[r, 1], dtop[r])
    forward_back(p, target.x, target.ring, tape, dtop, d)
    return fitted, scalings


@compiled
def log_evidence(point: Array, target: Target) -> float:
    return evaluate(point, target, np.empty(0))[0].log_evidence


@compiled
def complete(point: Array, target: Target, rng: np.random.Generator) -> tuple[Array, Array]:
    """The model's own θ at a point, and a draw of (α, ξ)."""
    s, (fitted, scalings) = target.sizes, evaluate(point, target, np.empty(0))
    theta = point[: len(point) - s.output_rows - 1].copy()
    p = unpack(theta, s)
    for q in range(s.outputs):
        r = q % s.output_rows
        gain = np.exp(point[len(theta) + r]) * scalings[r, 1]
        p.bias_out[q] -= gain * scalings[r, 0]
        if q == r:
            for j in range(s.width):
                p.w_out[r, j] *= gain
    return theta, link.draw_coefficients(fitted, rng)
