"""The hidden layers under an exact table, compiled, with their gradient. Rows are every array's last axis.

There g(t, ·) is a line plus a short Fourier series, which we call a curve. A bias only shifts its phases. So
when a layer's units share their weights, the weighted sum that the next layer takes of them is itself one
curve, and the layer costs as much as one unit. Otherwise each unit is a curve of its own.

A function named `*_back` is the reverse-mode derivative of its namesake.
"""

from math import factorial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pcprobe.rgp.hidden import JITTER
from pcprobe.rgp.mesh import compiled
from pcprobe.rgp.model import EXACT_HARMONICS, Array, Model, Parameters, Sizes, unpack

Curve = NDArray[np.complex128]
"""The coefficient of each harmonic from 0, and then of z. The curve is the real part of their sum."""
LINE = EXACT_HARMONICS + 1
# Taylor series in t² of cos(πt) and of sin(πt)/t, from the last term. They are exact to rounding for |t| ≤ ½.
COSINE = np.array([(-1) ** k * np.pi ** (2 * k) / factorial(2 * k) for k in range(10, -1, -1)])
SINE = np.array([(-1) ** k * np.pi ** (2 * k + 1) / factorial(2 * k + 1) for k in range(10, -1, -1)])
NUDGE = 1e-4  # of log r₁, for the derivative of K_t^½


class Ring(NamedTuple):
    """What the prior fixes about g."""

    period: float  # in units of ρ
    rho: float
    slope_scale: float


def ring_of(model: Model) -> Ring:
    return Ring(float(model.period), float(model.rho), float(model.slope_scale))


class Tape(NamedTuple):
    """What the forward pass leaves for the backward one."""

    root: Array  # σ_g·K_t^½
    heights: Array  # the standard deviation of each harmonic
    g: Curve  # (layers, LINE + 1)
    shifts: Curve  # (layers, width): the phase of each bias
    values: Array  # (layers, curves, 5, rows): a curve's argument, its cosine and sine, its value and slope


@compiled
def _layer_root(layers: int, log_r1: float, amplitude: float) -> Array:
    """σ_g times the Cholesky factor of K_t. Unlike LAPACK's wrappers, this never raises."""
    lags, root = np.empty(layers), np.zeros((layers, layers))
    for lag in range(layers):
        lags[lag] = amplitude**2 * np.exp(-np.exp(log_r1) * (lag / (layers - 1)) ** 2) / (1 + JITTER)
    lags[0] = amplitude**2
    for i in range(layers):
        for j in range(i + 1):
            rest = lags[i - j]
            for k in range(j):
                rest -= root[i, k] * root[j, k]
            root[i, j] = np.sqrt(rest) if i == j else rest / root[j, j]
    return root


@compiled
def _decay(harmonic: int, log_r2: float, ring: Ring) -> float:
    """Minus the log of a harmonic's variance, before the variances are scaled to sum to one."""
    return (np.pi * harmonic / ring.period) ** 2 * np.exp(-log_r2)


@compiled
def _heights(log_r2: float, ring: Ring) -> Array:
    heights, total = np.empty(LINE), 0.0
    for k in range(LINE):
        heights[k] = np.exp(-min(_decay(k, log_r2, ring), 200.0)) if k else 0.5
        total += heights[k]
    for k in range(LINE):
        heights[k] = np.sqrt(heights[k] / total)
    return heights


@compiled
def _whitened(table: Array, layer: int, harmonic: int) -> complex:
    if harmonic == 0:
        return complex(table[layer, 0], 0.0)
    return complex(table[layer, 2 * harmonic - 1], -table[layer, 2 * harmonic])


@compiled
def _trace(curve: Curve, frequency: float, values: Array) -> None:
    """Fill in `values` from its first row. Unlike the C library's sine, this loop is vectorised."""
    z, cosines, sines, heights, slopes = values[0], values[1], values[2], values[3], values[4]
    for i in range(len(z)):
        turns = z[i] * frequency
        turns -= np.floor(turns + 0.5)
        half_cosine, half_sine = 0.0, 0.0
        for k in range(len(COSINE)):
            half_cosine = half_cosine * (turns * turns) + COSINE[k]
            half_sine = half_sine * (turns * turns) + SINE[k]
        half_sine *= turns
        cosines[i], sines[i] = 1 - 2 * half_sine * half_sine, 2 * half_sine * half_cosine
    level, gain = curve[0].real, curve[LINE].real
    for i in range(len(z)):
        cosine, sine, last_cosine, last_sine = cosines[i], sines[i], 1.0, 0.0
        height, slope, twice = level + gain * z[i], 0.0, 2 * cosines[i]
        for k in range(1, LINE):
            height += curve[k].real * cosine - curve[k].imag * sine
            slope -= k * (curve[k].real * sine + curve[k].imag * cosine)
            cosine, last_cosine = twice * cosine - last_cosine, cosine
            sine, last_sine = twice * sine - last_sine, sine
        heights[i], slopes[i] = height, gain + 2 * np.pi * frequency * slope


@compiled
def _trace_back(values: Array, above: Array, moments: Curve, scratch: Array) -> None:
    """Sum the gradient `above` against each of a curve's terms, and then carry it to the curve's argument."""
    z, cosines, sines, slopes = values[0], values[1], values[2], values[4]
    real, imaginary, total, line = scratch[0], scratch[1], 0.0, 0.0
    for i in range(len(z)):
        real[i], imaginary[i] = above[i], 0.0
        total += above[i]
        line += above[i] * z[i]
        above[i] *= slopes[i]
    moments[0], moments[LINE] = total, line
    for k in range(1, LINE):
        real_sum, imaginary_sum = 0.0, 0.0
        for i in range(len(z)):
            a = real[i] * cosines[i] - imaginary[i] * sines[i]
            b = real[i] * sines[i] + imaginary[i] * cosines[i]
            real[i], imaginary[i] = a, b
            real_sum += a
            imaginary_sum += b
        moments[k] = complex(real_sum, imaginary_sum)


@compiled
def _is_pooled(p: Parameters) -> bool:
    return len(p.w_in) == 1 and len(p.w_out) == 1


@compiled
def forward(p: Parameters, x: Array, ring: Ring) -> tuple[Array, Tape]:
    """w̃·h⁽ᵀ⁾ for each row of w̃."""
    (layers, width), curves, rows = p.bias.shape, len(p.w_in), x.shape[1]
    frequency, pooled = 1 / (ring.period * ring.rho), _is_pooled(p)
    root, heights = _layer_root(layers, p.logs[1], np.exp(0.5 * p.logs[0])), _heights(p.logs[2], ring)
    g, shifts = np.zeros((layers, LINE + 1), np.complex128), np.empty((layers, width), np.complex128)
    values, z = np.empty((layers, curves, 5, rows)), np.dot(p.w_in, x)
    for t in range(layers):
        for s in range(t + 1):
            for k in range(LINE):
                g[t, k] += root[t, s] * heights[k] * _whitened(p.table, s, k)
        g[t, 0] += p.beta[0] + p.beta[1] * t / (layers - 1)
        g[t, LINE] = p.beta[2] * ring.slope_scale

        w = p.w_hidden[t] if t < layers - 1 else p.w_out
        shifted = np.zeros((curves, LINE + 1), np.complex128)
        for j in range(width):
            angle, r = 2 * np.pi * frequency * p.bias[t, j], 0 if pooled else j
            shifts[t, j] = complex(np.cos(angle), np.sin(angle))
            weight = complex(w[0, j] if pooled else 1.0, 0.0)
            shifted[r, LINE] += weight * g[t, LINE]
            shifted[r, 0] += weight * g[t, LINE] * p.bias[t, j]
            for k in range(LINE):
                shifted[r, k] += weight * g[t, k]
                weight *= shifts[t, j]
        for r in range(curves):
            own, projection = values[t, r], z[r]
            for i in range(rows):
                own[0, i] = projection[i]
            _trace(shifted[r], frequency, own)
            for i in range(rows):
                projection[i] = own[3, i]
        if not pooled:
            z = np.dot(w, z)
    return z, Tape(root, heights, g, shifts, values)


@compiled
def _readout(theta: Array, sizes: Sizes, x: Array, ring: Ring) -> Array:
    return forward(unpack(theta, sizes), x, ring)[0]


def project(model: Model, theta: Array, x: Array) -> Array:
    """As `hidden.project`, with rows as the first axis, and many times as fast."""
    top = _readout(theta, model.sizes, np.array(x.T, order="C"), ring_of(model))
    return top.T + unpack(theta, model.sizes).bias_out


@compiled
def _add_inner(a: Array, b: Array, sums: Array, i: int, j: int) -> None:
    total = 0.0
    for k in range(len(a)):
        total += a[k] * b[k]
    sums[i, j] += total


@compiled
def _table_back(p: Parameters, ring: Ring, tape: Tape, dg: Curve, d: Parameters) -> None:
    """Each entry of `dg` is the sum of the gradient against that term of g."""
    layers, mean_decay = len(dg), 0.0
    nudged = _layer_root(layers, p.logs[1] + NUDGE, np.exp(0.5 * p.logs[0]))
    decays = np.empty(LINE)
    for k in range(LINE):
        decays[k] = _decay(k, p.logs[2], ring)
        mean_decay += decays[k] * tape.heights[k] ** 2
    for t in range(layers):
        d.beta[0] += dg[t, 0].real
        d.beta[1] += dg[t, 0].real * t / (layers - 1)
        d.beta[2] += dg[t, LINE].real * ring.slope_scale
        for s in range(t + 1):
            root, droot = tape.root[t, s], 0.0
            for k in range(LINE):
                scaled = tape.heights[k] * dg[t, k]
                part = (scaled * _whitened(p.table, s, k)).real
                droot += part
                d.logs[2] += 0.5 * root * part * (decays[k] - mean_decay)
                if k == 0:
                    d.table[s, 0] += root * scaled.real
                else:
                    d.table[s, 2 * k - 1] += root * scaled.real
                    d.table[s, 2 * k] += root * scaled.imag
            d.logs[0] += 0.5 * root * droot
            d.logs[1] += (nudged[t, s] - root) / NUDGE * droot


@compiled
def forward_back(p: Parameters, x: Array, ring: Ring, tape: Tape, above: Array, d: Parameters) -> None:
    """Add to the gradient `d`, given the gradient of `forward`'s result, which is overwritten."""
    (layers, width), curves, pooled = p.bias.shape, len(p.w_in), _is_pooled(p)
    angular, g = 2 * np.pi / (ring.period * ring.rho), tape.g
    dg, moments = np.zeros((layers, LINE + 1), np.complex128), np.empty((curves, LINE + 1), np.complex128)
    scratch = np.empty((2, x.shape[1]))
    for t in range(layers - 1, -1, -1):
        w, dw = (p.w_hidden[t], d.w_hidden[t]) if t < layers - 1 else (p.w_out, d.w_out)
        if not pooled:
            for r in range(len(w)):
                for j in range(width):
                    _add_inner(above[r], tape.values[t, j, 3], dw, r, j)
            above = np.dot(w.T, above)
        for r in range(curves):
            _trace_back(tape.values[t, r], above[r], moments[r], scratch)
        for j in range(width):
            r, weight = (0, w[0, j]) if pooled else (j, 1.0)
            line = moments[r, LINE].real + p.bias[t, j] * moments[r, 0].real
            dweight, dbias, shift = g[t, LINE].real * line, g[t, LINE].real * moments[r, 0].real, 1 + 0j
            dg[t, LINE] += weight * line
            for k in range(LINE):
                moment = moments[r, k] * shift
                term = g[t, k] * moment
                dg[t, k] += weight * moment
                dweight += term.real
                dbias -= k * angular * term.imag
                shift *= tape.shifts[t, j]
            d.bias[t, j] += weight * dbias
            if pooled:
                dw[0, j] += dweight
    for r in range(curves):
        for j in range(len(x)):
            _add_inner(above[r], x[j], d.w_in, r, j)
    _table_back(p, ring, tape, dg, d)
