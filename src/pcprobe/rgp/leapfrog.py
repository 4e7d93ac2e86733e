"""Compiled leapfrog trajectories under an interpolated force.

A leapfrog step is reversible and preserves volume under any force that depends on position alone, and `hmc`
accepts by the exact density. So interpolation error can cost speed, but cannot change the target.

Trajectories run in anchored coordinates: each bias is replaced by its unit's z at one input, the anchor. A
change to an early layer then leaves the later ones where they were, instead of shifting them by the network's
gain. The map adds to each bias a function of the layers below, so it too preserves volume exactly.
"""

from typing import NamedTuple

import numpy as np

from pcprobe.rgp import model as priors
from pcprobe.rgp.evidence import evidence_back
from pcprobe.rgp.mesh import Ladders, activate, activate_back, climb, compiled, cubics, cubics_back, locate
from pcprobe.rgp.model import Array, Sizes, count_sparse, unpack

Flag = bool | np.bool_


class Problem(NamedTuple):
    """What stays fixed along a trajectory. Rows are the last axis of every array.

    The anchor is the last row of x and of the innovations, and has no y.
    """

    sizes: Sizes
    ladders: Ladders
    spike_variance: float
    slope_scale: float
    x: Array
    y: Array  # (outputs × rows,)
    innovations: Array  # (layers, width, rows)
    noise: float
    tilt: Array  # adds tilt·θ to the log prior; zero, except to probe the curvature


@compiled
def _affine(w: Array, below: Array, bias: Array, at_anchor: Array, anchored: Flag) -> Array:
    """z, from its values at the anchor if `anchored` and otherwise from the biases. Fills in the other."""
    product = np.dot(w, below)
    z = np.empty((len(bias), below.shape[1]))
    for j in range(len(bias)):
        row = product[j % len(w)]
        if anchored:
            bias[j] = at_anchor[j] - row[-1]
        else:
            at_anchor[j] = bias[j] + row[-1]
        for i in range(len(row)):
            z[j, i] = row[i] + bias[j]
    return z


@compiled
def _affine_back(w: Array, below: Array, dz: Array, dw: Array, dbias: Array) -> Array:
    """Add to the gradients of w and of z at the anchor, and return that of the layer below.

    `dbias` must already hold the prior's part, which reaches w and the layer below through the anchor.
    """
    product = np.zeros((len(w), dz.shape[1]))
    for j in range(len(dbias)):
        row, total = product[j % len(w)], dbias[j]
        for i in range(len(row)):
            row[i] += dz[j, i]
            total += dz[j, i]
        dbias[j] = total
        row[-1] -= total
    dw += np.dot(product, below.T)
    return np.dot(w.T, product)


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
def force(point: Array, problem: Problem, anchored: Flag) -> tuple[Array, Array]:
    """The gradient of log p(θ) + log p(y | θ, e, σ²) in anchored coordinates, to within interpolation error.

    `point` is in those coordinates if `anchored`, and otherwise is θ. Its other form is returned second.
    """
    s, mesh = problem.sizes, problem.ladders.mesh
    theta, position, gradient = point.copy(), point.copy(), problem.tilt.copy()
    p, a, d = unpack(theta, s), unpack(position, s), unpack(gradient, s)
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
        z, h = _affine(w, below, p.bias[t], a.bias[t], anchored).ravel(), hs[t].ravel()
        locate(z, mesh, cells[t], offsets[t])
        activate(cells[t], offsets[t], e[t], cubics(curves[t]), spread, h, slopes[t])
        level = p.beta[0] + p.beta[1] * t / (s.layers - 1)
        for i in range(len(z)):
            h[i] += level + gain * z[i]
        zs.append(z)

    top = _affine(p.w_out, hs[-1], p.bias_out, a.bias_out, anchored)
    dtop = evidence_back(top, problem.y, problem.noise)
    _add_prior(theta, count_sparse(s), problem.spike_variance, gradient)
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
    d.table[:] += np.dot(root.T, dmixed)
    d.logs[0] += 0.5 * (_inner(dmixed, mixed) + _inner(dspread, spread))
    d.logs[1] += amplitude * _inner(dmixed, np.dot(root_slope, p.table))
    d.logs[2] += _inner(dcurves, np.dot(mixed, phi_slope[:-1])) + amplitude * _inner(
        dspread, cubics(phi_slope[-1])
    )
    return gradient, theta if anchored else position


@compiled
def integrate(theta: Array, momentum: Array, step: Array, steps: int, problem: Problem) -> bool:
    """Move θ and the momentum in place, with one step size per coordinate. False if they diverged.

    Divergence is judged at the half steps, which the reversed trajectory shares.
    """
    ceiling = 500.0 + 2 * (len(theta) + len(problem.y))
    # A literal flag would compile `force` once more for each value.
    gradient, position = force(theta, problem, np.bool_(False))
    for _ in range(steps):
        for i in range(len(theta)):
            momentum[i] += 0.5 * step[i] * gradient[i]
            position[i] += step[i] * momentum[i]
        if not np.dot(momentum, momentum) < ceiling:
            return False
        gradient, moved = force(position, problem, np.bool_(True))
        for i in range(len(theta)):
            momentum[i] += 0.5 * step[i] * gradient[i]
            theta[i] = moved[i]
    return True
