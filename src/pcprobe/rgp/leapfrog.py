"""Compiled leapfrog trajectories under an interpolated force.

A leapfrog step is reversible and preserves volume under any force that depends on position alone, and `hmc`
accepts by the exact density. So interpolation error can cost speed, but cannot change the target.
"""

from typing import NamedTuple

import numpy as np

from pcprobe.rgp import model as priors
from pcprobe.rgp.mesh import Ladders, activate, activate_back, climb, compiled, cubics, cubics_back, locate
from pcprobe.rgp.model import Array, Sizes, count_sparse, unpack
from pcprobe.rgp.output import DECAY, RISE, STRETCH, basis


class Problem(NamedTuple):
    """What stays fixed along a trajectory. Rows are the last axis of every array."""

    sizes: Sizes
    ladders: Ladders
    spike_variance: float
    slope_scale: float
    x: Array
    y: Array  # (outputs × rows,)
    innovations: Array  # (layers, width, rows)
    noise: float
    terms: int


@compiled
def _affine(w: Array, bias: Array, below: Array) -> Array:
    product = np.dot(w, below)
    z = np.empty((len(bias), below.shape[1]))
    for j in range(len(bias)):
        row = product[j % len(w)]
        for i in range(len(row)):
            z[j, i] = row[i] + bias[j]
    return z


@compiled
def _affine_back(w: Array, below: Array, dz: Array, dw: Array, dbias: Array) -> Array:
    """Fill the gradients of w and the bias, and return that of the layer below."""
    product = np.zeros((len(w), dz.shape[1]))
    for j in range(len(dbias)):
        row, total = product[j % len(w)], 0.0
        for i in range(len(row)):
            row[i] += dz[j, i]
            total += dz[j, i]
        dbias[j] = total
    np.dot(product, below.T, dw)
    return np.dot(w.T, product)


@compiled
def _invert(a: Array) -> None:
    """Invert a positive definite matrix in place. Unlike LAPACK's wrappers, this never raises."""
    for k in range(len(a)):
        pivot = 1 / a[k, k]
        a[k, k] = 1.0
        for j in range(len(a)):
            a[k, j] *= pivot
        for i in range(len(a)):
            if i != k:
                factor, a[i, k] = a[i, k], 0.0
                for j in range(len(a)):
                    a[i, j] -= factor * a[k, j]


@compiled
def _evidence_back(z: Array, y: Array, noise: float, terms: int) -> Array:
    """The gradient of log p(y | z, σ², L) in z."""
    psi = basis(z, terms)
    inverse = np.dot(psi, psi.T)
    for k in range(terms + 2):
        inverse[k, k] += noise
    _invert(inverse)
    leverage = np.dot(inverse, psi)
    mean = np.dot(leverage, y)
    fitted = np.dot(mean, psi)
    dz = np.empty(len(z))
    for i in range(len(z)):
        fitted[i] = (y[i] - fitted[i]) / noise
        dz[i] = fitted[i] * mean[1] - leverage[1, i]
    for k in range(terms):
        lower = STRETCH * k * RISE[k - 1]
        for i in range(len(z)):
            slope = lower * psi[k + 1, i] - 2 * DECAY * z[i] * psi[k + 2, i]
            dz[i] += (fitted[i] * mean[k + 2] - leverage[k + 2, i]) * slope
    return dz


@compiled
def _inner(a: Array, b: Array) -> float:
    return np.dot(a.ravel(), b.ravel())


@compiled
def _add_prior(theta: Array, sparse: int, spike: float, gradient: Array) -> None:
    for k in range(sparse):
        in_spike = 1 / (1 + np.exp(priors.slab_log_odds(theta[k], spike)))
        gradient[k] -= theta[k] * (1 + in_spike * (1 / spike - 1))
    gradient[sparse] += priors.AMPLITUDE_SCALE * np.exp(-theta[sparse]) - priors.AMPLITUDE_SHAPE
    gradient[sparse + 1] -= (theta[sparse + 1] - priors.LOG_R1_MEAN) / priors.LOG_R1_SD**2
    gradient[sparse + 2] -= (theta[sparse + 2] - priors.LOG_R2_MEAN) / priors.LOG_R2_SD**2
    for k in range(sparse + 3, len(theta)):
        gradient[k] -= theta[k]


@compiled
def force(theta: Array, problem: Problem) -> Array:
    """The gradient in θ of log p(θ) + log p(y | θ, e, σ², L), to within interpolation error."""
    s, mesh = problem.sizes, problem.ladders.mesh
    gradient = np.zeros(len(theta))
    p, d = unpack(theta, s), unpack(gradient, s)
    amplitude, gain = np.exp(0.5 * p.logs[0]), p.beta[2] * problem.slope_scale
    root, root_slope = climb(problem.ladders.layer_roots, p.logs[1], priors.LOG_R1_MEAN, priors.LOG_R1_SD)
    phi, phi_slope = climb(problem.ladders.features, p.logs[2], priors.LOG_R2_MEAN, priors.LOG_R2_SD)
    root = root * amplitude
    mixed = np.dot(root, p.table)
    curves, spread = np.dot(mixed, phi[:-1]), cubics(amplitude * phi[-1])

    hs, e = np.empty_like(problem.innovations), problem.innovations.reshape(s.layers, -1)
    slopes, offsets, cells = np.empty_like(e), np.empty_like(e), np.empty(e.shape, np.uint32)
    zs = []
    for t in range(s.layers):
        w, below = (p.w_hidden[t - 1], hs[t - 1]) if t else (p.w_in, problem.x)
        z, h = _affine(w, p.bias[t], below).ravel(), hs[t].ravel()
        locate(z, mesh, cells[t], offsets[t])
        activate(cells[t], offsets[t], e[t], cubics(curves[t]), spread, h, slopes[t])
        level = p.beta[0] + p.beta[1] * t / (s.layers - 1)
        for i in range(len(z)):
            h[i] += level + gain * z[i]
        zs.append(z)

    top = _affine(p.w_out, p.bias_out, hs[-1])
    dtop = _evidence_back(top.ravel(), problem.y, problem.noise, problem.terms).reshape(top.shape)
    above = _affine_back(p.w_out, hs[-1], dtop, d.w_out, d.bias_out)
    dcurves, dspread = np.zeros_like(curves), np.zeros_like(spread)
    for t in range(s.layers - 1, -1, -1):
        z, dh, slope, dcubics = zs[t], above.ravel(), slopes[t], np.zeros_like(spread)
        activate_back(cells[t], offsets[t], e[t], dh, dcubics, dspread)
        cubics_back(dcubics, dcurves[t])
        dlevel, dgain = 0.0, 0.0
        for i in range(len(z)):
            dlevel += dh[i]
            dgain += dh[i] * z[i]
            dh[i] *= slope[i] * (mesh.cells / (2 * mesh.limit)) + gain
        d.beta[0] += dlevel
        d.beta[1] += dlevel * t / (s.layers - 1)
        d.beta[2] += dgain * problem.slope_scale
        w, below = (p.w_hidden[t - 1], hs[t - 1]) if t else (p.w_in, problem.x)
        above = _affine_back(w, below, above, d.w_hidden[t - 1] if t else d.w_in, d.bias[t])

    dmixed = np.dot(dcurves, phi[:-1].T)
    np.dot(root.T, dmixed, d.table)
    d.logs[0] = 0.5 * (_inner(dmixed, mixed) + _inner(dspread, spread))
    d.logs[1] = amplitude * _inner(dmixed, np.dot(root_slope, p.table))
    d.logs[2] = _inner(dcurves, np.dot(mixed, phi_slope[:-1])) + amplitude * _inner(
        dspread, cubics(phi_slope[-1])
    )
    _add_prior(theta, count_sparse(s), problem.spike_variance, gradient)
    return gradient


@compiled
def integrate(theta: Array, momentum: Array, step: Array, steps: int, problem: Problem) -> bool:
    """Move θ and the momentum in place, with one step size per coordinate. False if they diverged.

    Divergence is judged at the half steps, which the reversed trajectory shares.
    """
    ceiling = 500.0 + 2 * (len(theta) + len(problem.y))
    for k in range(steps + 1):
        gradient = force(theta, problem)
        kick = 1.0 if 0 < k < steps else 0.5
        for i in range(len(theta)):
            momentum[i] += kick * step[i] * gradient[i]
        if k < steps:
            if not np.dot(momentum, momentum) < ceiling:
                return False
            for i in range(len(theta)):
                theta[i] += step[i] * momentum[i]
    return True
