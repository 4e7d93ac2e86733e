"""The exact solver's compiled loops over elements, on contiguous float32 arrays."""

from typing import Any

import numpy as np
from numba import njit

from pcprobe.compiled import compiler

f32 = np.float32
_OPTIONS: dict[str, Any] = {"nogil": True, "fastmath": {"contract"}, "error_model": "numpy"}
compiled, inlined = compiler(**_OPTIONS), njit(inline="always", **_OPTIONS)

IDENTITY, RELU, LEAKY_RELU, HARD_TANH, TANH, GELU, GELU_TANH = range(7)
LEAK = 0.01
NEAR = 1 / 64
"""A smaller change of an activation's input is integrated by the trapezium rule, to within 3e-5 of itself."""


@inlined
def _exp(x: Any) -> Any:
    """As 2ⁿ·eʳ, with a Taylor series for eʳ. Unlike the C library's, it can be vectorised."""
    x = min(max(x, f32(-60)), f32(60))
    n = np.floor(x * f32(1.44269504) + f32(0.5))
    r = x - n * f32(0.693359375) + n * f32(2.12194440e-4)
    p = f32(1 / 24) + r * (f32(1 / 120) + r * (f32(1 / 720) + r * f32(1 / 5040)))
    p = f32(1) + r * (f32(1) + r * (f32(1 / 2) + r * (f32(1 / 6) + r * p)))
    return p * np.int32((n + f32(127)) * f32(2**23)).view(f32)


@njit(**_OPTIONS, forceinline=True)
def activation(kind: int, x: Any) -> Any:
    """Its value and its slope."""
    one, zero = f32(1), f32(0)
    if kind == GELU_TANH:
        gate = one / (one + _exp(-x * (f32(1.5957691216) + f32(0.0713548163) * x * x)))
        return x * gate, gate + x * gate * (one - gate) * (f32(1.5957691216) + f32(0.2140644488) * x * x)
    if kind == GELU:
        # The normal tail by Abramowitz and Stegun's formula 26.2.17.
        density, t = f32(0.3989422804) * _exp(f32(-0.5) * x * x), one / (one + f32(0.2316419) * abs(x))
        p = f32(1.781477937) + t * (f32(-1.821255978) + t * f32(1.330274429))
        tail = density * t * (f32(0.319381530) + t * (f32(-0.356563782) + t * p))
        gate = one - tail if x > zero else tail
        return x * gate, gate + x * density
    if kind == TANH:
        series = x + x * x * x * (f32(-1 / 3) + x * x * (f32(2 / 15) - x * x * f32(17 / 315)))
        value = series if abs(x) < f32(0.125) else one - f32(2) / (one + _exp(x + x))
        return value, one - value * value
    if kind == HARD_TANH:
        return min(max(x, -one), one), one if abs(x) < one else zero
    slope = one if x > zero or kind == IDENTITY else f32(LEAK) if kind == LEAKY_RELU else zero
    return x * slope, slope


@njit(**_OPTIONS, forceinline=True)
def inverse_gate(kind: int, t: Any) -> Any:
    """In proportion to −t / GELU(−t), for 0 ≤ t ≤ 8. It compares two values of GELU without a division."""
    if kind == GELU_TANH:
        return f32(1) + _exp(t * (f32(1.5957691216) + f32(0.0713548163) * t * t))
    # Abramowitz and Stegun's formula 26.2.19.
    p = f32(0.0000380036) + t * (f32(0.0000488906) + t * f32(0.0000053830))
    p = f32(1) + t * (f32(0.0498673470) + t * (f32(0.0211410061) + t * (f32(0.0032776263) + t * p)))
    p *= p
    p *= p
    p *= p
    return p * p


@njit(**_OPTIONS, forceinline=True)
def _activate(kind: int, x: Any, value: Any, slope: Any) -> None:
    for n in range(len(x)):
        value[n], slope[n] = activation(kind, x[n])


@njit(**_OPTIONS, forceinline=True)
def _displace(kind: int, origin: Any, shift: Any, change: Any, new_slope: Any) -> None:
    x, value, slope = origin
    for n in range(len(x)):
        moved, steepness = activation(kind, x[n] + shift[n])
        smooth = (abs(shift[n]) < f32(NEAR)) & (abs(steepness - slope[n]) < f32(0.1))
        integral, difference = shift[n] * (steepness + slope[n]) * f32(0.5), moved - value[n]
        change[n], new_slope[n] = integral if smooth else difference, steepness


@compiled
def activate(kind: int, x: Any, value: Any, slope: Any) -> None:
    """φ(x) and φ′(x). Each branch is compiled with its activation as a constant, so that it is vectorised."""
    if kind == GELU_TANH:
        _activate(GELU_TANH, x, value, slope)
    elif kind == GELU:
        _activate(GELU, x, value, slope)
    elif kind == TANH:
        _activate(TANH, x, value, slope)
    else:
        _activate(min(kind, HARD_TANH), x, value, slope)


@compiled
def displace(kind: int, origin: Any, shift: Any, change: Any, new_slope: Any) -> None:
    """φ(x + shift) − φ(x), without the cancellation, and φ′(x + shift). `origin` has x, φ(x) and φ′(x)."""
    if kind == GELU_TANH:
        _displace(GELU_TANH, origin, shift, change, new_slope)
    elif kind == GELU:
        _displace(GELU, origin, shift, change, new_slope)
    elif kind == TANH:
        _displace(TANH, origin, shift, change, new_slope)
    else:
        _displace(min(kind, HARD_TANH), origin, shift, change, new_slope)


@compiled
def advance(position: Any, other: Any, forces: Any, weights: Any, momentum: Any) -> None:
    """One step of momentum descent, by a weighted sum of four `forces`, in the heavy-ball form.

    `other` has the position before, and receives the next. That spares a pass over the velocity.
    """
    (first, second, third, fourth), (a, b, c, d) = forces, weights
    for n in range(len(position)):
        pushed = a * first[n] + b * second[n] + c * third[n] + d * fourth[n]
        other[n] = position[n] + (momentum * (position[n] - other[n]) + pushed)


@compiled
def displaced_error(at_start: Any, shift: Any, change: Any) -> None:
    """In place of `change`."""
    for n in range(len(change)):
        change[n] = at_start[n] + shift[n] - change[n]


@compiled
def column_sums(u: Any, v: Any, pivots: Any = None) -> Any:
    """Σu, Σu² and Σuv down the columns, in float64, from short sums in float32.

    `pivots` has a row to take from each of u's first, and one to take from each of v's.
    """
    rows, columns = u.shape
    total, part = np.zeros((3, columns)), np.zeros((3, columns), f32)
    for row in range(rows):
        for c in range(columns):
            left, right = u[row, c], v[row, c]
            if pivots is not None:
                left, right = left - pivots[0, c], right - pivots[1, c]
            part[0, c] += left
            part[1, c] += left * left
            part[2, c] += left * right
        if row % 64 == 63 or row == rows - 1:
            total += part
            part[:] = 0
    return total


@compiled
def combine(u: Any, v: Any, factors: Any, out: Any) -> None:
    """a·u + b·(v − m) + c, where `factors` has an a, a b, an m and a c for each column."""
    for row in range(len(u)):
        for n in range(u.shape[1]):
            dense = factors[1, n] * (v[row, n] - factors[2, n]) + factors[3, n]
            out[row, n] = factors[0, n] * u[row, n] + dense


@compiled
def transpose(matrices: Any, out: Any) -> None:
    """Several times quicker than torch's or NumPy's, for matrices that fit the cache."""
    count, rows, columns = out.shape
    for n in range(count):
        for row in range(rows):
            for column in range(columns):
                out[n, row, column] = matrices[n, column, row]
