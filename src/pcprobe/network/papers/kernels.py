"""Numba loops for BatchNorm and pooling, on channels-last float32 arrays.

`windows` is a feature map viewed as (pooled rows of all images, 2, pooled columns, 2, channels), and a
pooled array is (pooled rows, pooled columns, channels). The channel count is compiled in, so that the
innermost loop becomes whole vector registers.
"""

from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numba import njit

from pcprobe.compiled import compiler

f32 = np.float32
# Sums keep their written order, so that results do not depend on the width of the vector unit.
_compile = compiler(nogil=True, fastmath={"contract"}, error_model="numpy")


@njit(inline="always")
def _inverse_tail(t: Any) -> Any:
    """1 / (2·Φ(−t)) for 0 ≤ t ≤ 8, by Abramowitz and Stegun's formula 26.2.19."""
    p = f32(0.0000380036) + t * (f32(0.0000488906) + t * f32(0.0000053830))
    p = f32(1) + t * (f32(0.0498673470) + t * (f32(0.0211410061) + t * (f32(0.0032776263) + t * p)))
    p *= p
    p *= p
    p *= p
    return p * p


class Kernels(NamedTuple):
    moments: Callable[..., None]
    select: Callable[..., None]
    spread: Callable[..., None]


@cache
def kernels(channels: int) -> Kernels:
    @_compile
    def moments(x: Any, y: Any, x_pivot: Any, y_pivot: Any, sums: Any) -> None:
        """Add Σx and Σx·y, both less their pivots, to float64 `sums`, a float32 row at a time."""
        for row in range(x.shape[0]):
            first, second = np.zeros(channels, f32), np.zeros(channels, f32)
            for column in range(x.shape[1]):
                for c in range(channels):
                    value = x[row, column, c] - x_pivot[c]
                    first[c] += value
                    second[c] += value * (y[row, column, c] - y_pivot[c])
            for c in range(channels):
                sums[0, c] += first[c]
                sums[1, c] += second[c]

    @_compile
    def select(windows: Any, scale: Any, shift: Any, chosen: Any, raw: Any, where: Any) -> None:
        """Of each window's four values x·scale + shift, the first whose GELU is largest, and its x.

        GELU has one minimum, so that is the largest value or, if all are negative, perhaps the smallest.
        """
        for row in range(chosen.shape[0]):
            for column in range(chosen.shape[1]):
                for c in range(channels):
                    xa, xb = windows[row, 0, column, 0, c], windows[row, 0, column, 1, c]
                    xd, xe = windows[row, 1, column, 0, c], windows[row, 1, column, 1, c]
                    a, b = xa * scale[c] + shift[c], xb * scale[c] + shift[c]
                    d, e = xd * scale[c] + shift[c], xe * scale[c] + shift[c]
                    high, low = max(max(a, b), max(d, e)), min(min(a, b), min(d, e))
                    near, far = min(max(-high, f32(0)), f32(8)), min(max(-low, f32(0)), f32(8))
                    best = low if far * _inverse_tail(near) < near * _inverse_tail(far) else high
                    chosen[row, column, c] = best
                    index = np.uint8(2) if d == best else np.uint8(3)
                    index = np.uint8(1) if b == best else index
                    where[row, column, c] = np.uint8(0) if a == best else index
                    x = xd if d == best else xe
                    x = xb if b == best else x
                    raw[row, column, c] = xa if a == best else x

    @_compile
    def spread(windows: Any, where: Any, slope: Any, scale: Any, tilt: Any, offset: Any) -> None:
        """Overwrite x by its gradient: tilt·x + offset, plus scale·slope where x was chosen."""
        for row in range(slope.shape[0]):
            for down in range(2):
                for column in range(slope.shape[1]):
                    for right in range(2):
                        for c in range(channels):
                            routed = scale[c] * slope[row, column, c]
                            dense = tilt[c] * windows[row, down, column, right, c] + offset[c]
                            hit = where[row, column, c] == np.uint8(2 * down + right)
                            windows[row, down, column, right, c] = dense + (routed if hit else f32(0))

    return Kernels(moments, select, spread)


def warm_up() -> None:
    """Load the loops for the protocol's widths now, rather than at their first use."""
    for channels in (32, 64):
        windows, pooled = np.zeros((1, 2, 1, 2, channels), f32), np.zeros((1, 1, channels), f32)
        loops, vector, where = kernels(channels), pooled[0, 0], pooled.astype(np.uint8)
        loops.moments(pooled, pooled, vector, vector, np.zeros((2, channels)))
        loops.select(windows, vector, vector, pooled, pooled, where)
        loops.spread(windows, where, pooled, vector, vector, vector)
