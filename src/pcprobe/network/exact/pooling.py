"""2×2 max-pooling, restated for displacements.

The innermost loops are over channels. If those are few, their number is compiled in as `width`, so that the
loop becomes whole vector registers.
"""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

from pcprobe.network.exact.kernels import GELU, GELU_TANH, IDENTITY, compiled, f32, inverse_gate
from pcprobe.network.exact.operations import Array, Operation
from pcprobe.network.exact.products import aligned
from pcprobe.network.exact.vectors import prefetch


def _width(channels: int) -> int:
    return channels if channels <= 64 else 0


@cache
def _chooser(kind: int, width: int) -> Callable[..., None]:
    @compiled
    def choose(x: Any, shift: Any, origin: Any, affine: Any, change: Any, where: Any) -> None:
        """Of each window of x + shift, the first v whose φ(scale·v + offset) is largest, less `origin`.

        That is one of the two extremes. GELU has a minimum, near −0.75, and below that the lower may win.
        """
        images, rows, columns, _ = change.shape
        for i in range(images):
            for row in range(rows):
                for column in range(columns):
                    y, z = np.uintp(2 * row), np.uintp(2 * column)
                    y1, z1 = np.uintp(2 * row + 1), np.uintp(2 * column + 1)
                    # Two lines at a time are too short for the processor to foresee the next.
                    ahead = ((i * x.shape[1] + 2 * row + 2) * x.shape[2] + 4 * column) * x.shape[3]
                    prefetch(x, ahead, 4 * x.shape[3])
                    if shift is not None:
                        prefetch(shift, ahead, 4 * x.shape[3])
                    for c in range(width or x.shape[3]):
                        a, b, d, e = x[i, y, z, c], x[i, y, z1, c], x[i, y1, z, c], x[i, y1, z1, c]
                        scale, offset = affine[0, c], affine[1, c]
                        if shift is not None:
                            base = origin[i, row, column, c]
                            offset += scale * base
                            a, b = a - base + shift[i, y, z, c], b - base + shift[i, y, z1, c]
                            d, e = d - base + shift[i, y1, z, c], e - base + shift[i, y1, z1, c]
                        high, low = max(max(a, b), max(d, e)), min(min(a, b), min(d, e))
                        best, other = high if scale > 0 else low, low if scale > 0 else high
                        if kind != IDENTITY:
                            near = min(max(-scale * best - offset, f32(0)), f32(8))
                            far = min(max(-scale * other - offset, f32(0)), f32(8))
                            higher = far * inverse_gate(kind, near) < near * inverse_gate(kind, far)
                            best = other if higher & (far > f32(0.75)) else best
                        best = a if scale == 0 else best
                        place = np.uint8(2) if d == best else np.uint8(3)
                        place = np.uint8(1) if b == best else place
                        where[i, row, column, c] = np.uint8(0) if a == best else place
                        change[i, row, column, c] = best

    return choose


@cache
def _spreader(width: int) -> Callable[..., None]:
    @compiled
    def spread(slope: Any, where: Any, factors: Any, x: Any, shift: Any, out: Any) -> None:
        """a·slope at each window's chosen place. Given x, b·(x + shift − m) + c is added everywhere."""
        images, rows, columns, _ = out.shape
        last_row, last_column = slope.shape[1] - 1, slope.shape[2] - 1
        for i in range(images):
            for row in range(rows):
                for column in range(columns):
                    pooled = row // 2 <= last_row and column // 2 <= last_column
                    place = np.uint8(2 * (row % 2) + column % 2 if pooled else 4)
                    y, z = np.uintp(min(row // 2, last_row)), np.uintp(min(column // 2, last_column))
                    for c in range(width or out.shape[3]):
                        routed = factors[0, c] * slope[i, y, z, c]
                        value = routed if where[i, y, z, c] == place else f32(0)
                        if x is not None:
                            centred = x[i, row, column, c] - factors[2, c]
                            if shift is not None:
                                centred += shift[i, row, column, c]
                            value += factors[1, c] * centred + factors[3, c]
                        out[i, row, column, c] = value

    return spread


class Pooling(Operation):
    """The pooling of an activation φ, done before it."""

    def __init__(self, kind: int) -> None:
        self.kind = kind if kind in (GELU, GELU_TANH) else IDENTITY  # The others never fall.

    def _by_channel(self, *values: Any) -> Array:
        found = np.empty((len(values), self.x.shape[3]), np.float32)
        for row, value in zip(found, values, strict=True):
            row[:] = value
        return found

    def _chosen(self, shift: Array | None, origin: Array | None, affine: tuple[Any, Any]) -> Array:
        images, rows, columns, channels = self.x.shape
        change = aligned(images, rows // 2, columns // 2, channels)
        self.where = np.empty(change.shape, np.uint8)
        choose = _chooser(self.kind, _width(channels))
        choose(self.x, shift, origin, self._by_channel(*affine), change, self.where)
        return change

    def start(self, x: Array, affine: tuple[Any, Any] = (1, 0)) -> Array:
        """`affine` is the scale and the offset, by channel, of a map that comes between this and φ."""
        self.x = x
        self.origin = self._chosen(None, None, affine)
        self.first_choice = self.where
        return self.origin

    def move(self, shift: Array, affine: tuple[Any, Any] = (1, 0)) -> Array:
        return self._chosen(shift, self.origin, affine)

    def rest(self) -> None:
        self.where = self.first_choice

    def back(self, slope: Array) -> Array:
        return self.spread(slope, (1,))

    def spread(self, slope: Array, factors: Any, x: Array | None = None, shift: Array | None = None) -> Array:
        """a·`back(slope)`. Given x, `factors` has a, b, m and c, and b·(x + shift − m) + c is added."""
        out = aligned(*self.x.shape)
        _spreader(_width(out.shape[3]))(slope, self.where, self._by_channel(*factors), x, shift, out)
        return out
