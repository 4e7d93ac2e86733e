"""The exact solver's compiled loops over elements, on contiguous float32 arrays."""

from collections.abc import Callable
from functools import cache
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


@cache
def pooling(kind: int) -> Callable[..., None]:
    @compiled
    def pool(x: Any, shift: Any, origin: Any, change: Any, where: Any) -> None:
        """Of each 2×2 window of x + shift, the first whose activation is largest, less its `origin`.

        GELU has one minimum, so that is the largest value or, if all are negative, perhaps the smallest.
        """
        images, rows, columns, channels = origin.shape
        for i in range(images):
            for row in range(rows):
                for column in range(columns):
                    y, z = np.uintp(2 * row), np.uintp(2 * column)
                    y1, z1 = np.uintp(2 * row + 1), np.uintp(2 * column + 1)
                    for c in range(channels):
                        base = origin[i, row, column, c]
                        a, b = x[i, y, z, c] - base, x[i, y, z1, c] - base
                        d, e = x[i, y1, z, c] - base, x[i, y1, z1, c] - base
                        if shift is not None:
                            a, b = a + shift[i, y, z, c], b + shift[i, y, z1, c]
                            d, e = d + shift[i, y1, z, c], e + shift[i, y1, z1, c]
                        best = max(max(a, b), max(d, e))
                        if kind in (GELU, GELU_TANH):
                            low = min(min(a, b), min(d, e))
                            gain = activation(kind, base + low)[0] - activation(kind, base + best)[0]
                            best = low if (gain > 0) & (base + low < f32(-0.75)) else best
                        place = np.uint8(2) if d == best else np.uint8(3)
                        place = np.uint8(1) if b == best else place
                        where[i, row, column, c] = np.uint8(0) if a == best else place
                        change[i, row, column, c] = best

    return pool


@compiled
def unpool(slope: Any, where: Any, out: Any) -> None:
    """Each window gets `slope` at its chosen place, and zero elsewhere."""
    images, rows, columns, channels = slope.shape
    for i in range(images):
        for row in range(2 * rows):
            for column in range(2 * columns):
                place = np.uint8(2 * (row % 2) + column % 2)
                y, z = np.uintp(row // 2), np.uintp(column // 2)
                for c in range(channels):
                    value = slope[i, y, z, c]
                    out[i, row, column, c] = value if where[i, y, z, c] == place else f32(0)


@compiled
def advance(shift: Any, velocity: Any, first: Any, second: Any, factors: Any, moved: Any) -> None:
    """One step of momentum descent, on a gradient that is a weighted sum of `first` and `second`."""
    momentum, first_weight, second_weight, step_size = factors
    for n in range(len(shift)):
        speed = f32(momentum) * velocity[n] + f32(first_weight) * first[n] + f32(second_weight) * second[n]
        velocity[n], moved[n] = speed, shift[n] - f32(step_size) * speed


@compiled
def channel_sums(u: Any, v: Any) -> Any:
    """Σu, Σu² and Σuv down the columns, in float64, from short sums in float32."""
    rows, channels = u.shape
    total, part = np.zeros((3, channels)), np.zeros((3, channels), f32)
    for row in range(rows):
        for c in range(channels):
            part[0, c] += u[row, c]
            part[1, c] += u[row, c] * u[row, c]
            part[2, c] += u[row, c] * v[row, c]
        if row % 64 == 63 or row == rows - 1:
            total += part
            part[:] = 0
    return total


@compiled
def combine(u: Any, v: Any, factors: Any, out: Any) -> None:
    """a·u + b·v + c, where `factors` has an a, a b and a c for each column."""
    for row in range(len(u)):
        for c in range(u.shape[1]):
            out[row, c] = factors[0, c] * u[row, c] + factors[1, c] * v[row, c] + factors[2, c]
