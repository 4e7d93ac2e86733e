"""3×3 convolution by Winograd's F(4×4, 3×3), with a quarter of the multiplications (Lavin and Gray 2016).

Each 6×6 patch of the input and each filter are transformed, multiplied place by place as 36 matrix products
over the channels, and transformed back to a 4×4 tile of the output. Maps are (image, row, column, channel).
"""

import math
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numba import njit

from pcprobe.compiled import compiler
from pcprobe.network.exact.products import aligned, multiply, multiply_into
from pcprobe.network.exact.vectors import BARE, LANES, WIDE, load, repeated, store

_G = np.array([[6, 0, 0], [-4, -4, -4], [-4, 4, -4], [1, 2, 4], [1, -2, 4], [0, 0, 24]]) / 24
_FILTER_TRANSFORM = np.kron(_G, _G).astype(np.float32)
# For an even and an odd line of the upsampled map: which of the filter's taps meet each coarse line.
_TAPS = np.array([[[1, 0, 0], [0, 1, 1], [0, 0, 0]], [[0, 0, 0], [1, 1, 0], [0, 0, 1]]], np.float32)
_PHASES = np.array([np.kron(down, across) for down in _TAPS for across in _TAPS])


@njit(**BARE)
def _patch_line(d0: Any, d1: Any, d2: Any, d3: Any, d4: Any, d5: Any) -> Any:
    two, four, five = repeated(2, LANES), repeated(4, LANES), repeated(5, LANES)
    a, b, c, d = d4 - four * d2, d3 - four * d1, d4 - d2, two * (d3 - d1)
    return four * d0 - five * d2 + d4, a + b, a - b, c + d, c - d, four * d1 - five * d3 + d5


@njit(**BARE)
def _tile_line(m0: Any, m1: Any, m2: Any, m3: Any, m4: Any, m5: Any) -> Any:
    two, four, eight = repeated(2, LANES), repeated(4, LANES), repeated(8, LANES)
    a, b, c, d = m1 + m2, m1 - m2, m3 + m4, m3 - m4
    return m0 + a + c, b + two * d, a + four * c, b + eight * d + m5


@njit(**BARE, forceinline=True)
def _six(array: Any, first: int, stride: int, channel: int) -> Any:
    return (
        load(array, (first, channel), LANES),
        load(array, (first + stride, channel), LANES),
        load(array, (first + 2 * stride, channel), LANES),
        load(array, (first + 3 * stride, channel), LANES),
        load(array, (first + 4 * stride, channel), LANES),
        load(array, (first + 5 * stride, channel), LANES),
    )


@njit(**BARE, forceinline=True)
def _pixel(image: Any, row: int, column: int, channel: int) -> Any:
    if 0 <= row < image.shape[0] and 0 <= column < image.shape[1]:
        return load(image, (row, column, channel), LANES)
    return repeated(0, LANES)


@njit(**BARE)
def _transform_patch(image: Any, top: int, left: int, out: Any, scratch: Any) -> None:
    for c in range(0, image.shape[2], LANES):
        for j in range(6):
            x = left + j - 1
            line = _patch_line(
                _pixel(image, top - 1, x, c),
                _pixel(image, top, x, c),
                _pixel(image, top + 1, x, c),
                _pixel(image, top + 2, x, c),
                _pixel(image, top + 3, x, c),
                _pixel(image, top + 4, x, c),
            )
            for i in range(6):
                store(scratch, (6 * i + j, 0), line[i])
        for i in range(6):
            line = _patch_line(*_six(scratch, 6 * i, 1, 0))
            for j in range(6):
                store(out, (6 * i + j, c), line[j])


@njit(**BARE)
def _transform_tile(products: Any, top: int, left: int, image: Any, scratch: Any) -> None:
    rows, columns, channels = image.shape
    for c in range(0, channels, LANES):
        for j in range(6):
            line = _tile_line(*_six(products, j, 6, c))
            for i in range(4):
                store(scratch, (6 * i + j, 0), line[i])
        for i in range(min(4, rows - top)):
            line = _tile_line(*_six(scratch, 6 * i, 1, 0))
            for j in range(4):
                if left + j < columns:
                    store(image, (top + i, left + j, c), line[j])


@njit(**BARE)
def _slope_line(g0: Any, g1: Any, g2: Any, g3: Any) -> Any:
    """The adjoint of `_tile_line`."""
    two, four, eight = repeated(2, LANES), repeated(4, LANES), repeated(8, LANES)
    a, b, c, d = g0 + g2, g1 + g3, g0 + four * g2, two * g1 + eight * g3
    return g0, a + b, a - b, c + d, c - d, g3


@njit(**BARE)
def _transform_slope(image: Any, top: int, left: int, out: Any, scratch: Any) -> None:
    for c in range(0, image.shape[2], LANES):
        for j in range(4):
            x = left + j
            line = _slope_line(
                _pixel(image, top, x, c),
                _pixel(image, top + 1, x, c),
                _pixel(image, top + 2, x, c),
                _pixel(image, top + 3, x, c),
            )
            for i in range(6):
                store(scratch, (6 * i + j, 0), line[i])
        for i in range(6):
            g0, g1, g2, g3, _, _ = _six(scratch, 6 * i, 1, 0)
            line = _slope_line(g0, g1, g2, g3)
            for j in range(6):
                store(out, (6 * i + j, c), line[j])


@compiler(**BARE)
def _correlate(images: Any, slopes: Any, out: Any, room: Any) -> None:
    """The gradient at the transformed filters, as (place, input, output)."""
    patches, products, scratch = room
    down, across = (images.shape[1] + 3) // 4, (images.shape[2] + 3) // 4
    tiles = len(images) * down * across
    _, inputs, outputs = out.shape
    for first in range(0, tiles, len(patches)):
        count = min(len(patches), tiles - first)
        for n in range(count):
            line, column = divmod(first + n, across)
            _transform_patch(images[line // down], 4 * (line % down), 4 * column, patches[n], scratch)
            _transform_slope(slopes[line // down], 4 * (line % down), 4 * column, products[n], scratch)
        for place in range(36):
            below, above = patches[:count, place, :inputs], products[:count, place, :outputs]
            multiply_into(below.T, above, out[place, :, :outputs], first > 0)


@compiler(**BARE)
def _convolve(images: Any, filters: Any, out: Any, room: Any) -> None:
    patches, products, scratch = room
    down, across = (images.shape[1] + 3) // 4, (images.shape[2] + 3) // 4
    tiles = len(images) * down * across
    _, panels, _, width = filters.shape
    for first in range(0, tiles, len(patches)):
        count = min(len(patches), tiles - first)
        for n in range(count):
            line, column = divmod(first + n, across)
            _transform_patch(images[line // down], 4 * (line % down), 4 * column, patches[n], scratch)
        for place in range(36):
            for panel in range(panels):
                target = products[:count, place, panel * width : (panel + 1) * width]
                multiply_into(patches[:count, place], filters[place, panel], target, False)
        for n in range(count):
            line, column = divmod(first + n, across)
            _transform_tile(products[n], 4 * (line % down), 4 * column, out[line // down], scratch)


@compiler(**BARE)
def _interleave(phases: Any, fine: Any, to_fine: bool) -> None:
    """Copy between (row, column, phase × channel) and (row, phase down, column, phase across × channel)."""
    width = fine.shape[3]
    for row in range(len(fine)):
        for down in range(2):
            for column in range(fine.shape[2]):
                for n in range(width):
                    place = np.uintp(down * width + n)
                    if to_fine:
                        fine[row, down, column, n] = phases[row, column, place]
                    else:
                        phases[row, column, place] = fine[row, down, column, n]


def suits(shape: Sequence[int]) -> bool:
    outputs, inputs, *size = shape
    return size == [3, 3] and outputs % LANES == inputs % LANES == 0


def _room(inputs: int, outputs: int) -> tuple[np.ndarray, ...]:
    """For the patches and the products of a block of tiles, as (tile, place, channel), and for one tile."""
    # A few tiles stay in the cache, but each block reads all the filters again.
    tiles = 24 if inputs * outputs <= 2**13 else 132
    # The spare lanes keep the tiles and their 36 places from falling on the same lines of the cache.
    return aligned(tiles, 37, inputs + LANES), aligned(tiles, 37, outputs + LANES), aligned(36, LANES)


class Filters:
    """The transformed weights (output, input, 3, 3) of a convolution with a padding of 1 and no bias."""

    def __init__(self, weight: np.ndarray) -> None:
        self.outputs, self.inputs = weight.shape[:2]
        width = math.gcd(self.outputs, WIDE)
        panels = weight.reshape(-1, width, self.inputs, 3, 3).transpose(3, 4, 0, 2, 1)
        flat = multiply(_FILTER_TRANSFORM, np.ascontiguousarray(panels).reshape(9, -1))
        self.transformed = flat.reshape(36, -1, self.inputs, width)

    def convolve(self, images: np.ndarray) -> np.ndarray:
        out = aligned(*images.shape[:3], self.outputs)
        _convolve(np.ascontiguousarray(images), self.transformed, out, _room(self.inputs, self.outputs))
        return out


def adjoint(weight: np.ndarray) -> Filters:
    return Filters(weight.swapaxes(0, 1)[:, :, ::-1, ::-1])


def weight_gradient(images: np.ndarray, slopes: np.ndarray) -> np.ndarray:
    inputs, outputs = images.shape[3], slopes.shape[3]
    places = aligned(36, inputs, outputs)
    _correlate(np.ascontiguousarray(images), np.ascontiguousarray(slopes), places, _room(inputs, outputs))
    taps = multiply(np.ascontiguousarray(_FILTER_TRANSFORM.T), places.reshape(36, -1))
    return np.ascontiguousarray(taps.reshape(3, 3, inputs, outputs).transpose(3, 2, 0, 1))


class UpsampledFilters:
    """Upsampling by 2 and then a convolution, as a convolution of the coarse map for each of four phases."""

    def __init__(self, weight: np.ndarray) -> None:
        self.outputs, inputs = weight.shape[:2]
        self.weight = np.zeros((math.ceil(4 * self.outputs / LANES) * LANES, inputs, 3, 3), np.float32)
        by_phase = weight.reshape(-1, 9) @ _PHASES.transpose(0, 2, 1)
        self.weight[: 4 * self.outputs] = by_phase.reshape(-1, inputs, 3, 3)

    @cached_property
    def _forward(self) -> Filters:
        return Filters(self.weight)

    @cached_property
    def _adjoint(self) -> Filters:
        return adjoint(self.weight)

    def _copy(self, phases: np.ndarray, fine: np.ndarray, to_fine: bool) -> None:
        columns, channels = phases.shape[2:]
        _interleave(
            phases.reshape(-1, columns, channels), fine.reshape(-1, 2, columns, 2 * self.outputs), to_fine
        )

    def convolve(self, images: np.ndarray) -> np.ndarray:
        count, rows, columns, _ = images.shape
        fine = aligned(count, 2 * rows, 2 * columns, self.outputs)
        self._copy(self._forward.convolve(images), fine, to_fine=True)
        return fine

    def back(self, slopes: np.ndarray) -> np.ndarray:
        count, rows, columns, _ = slopes.shape
        phases = aligned(count, rows // 2, columns // 2, len(self.weight))
        if len(self.weight) > 4 * self.outputs:
            phases.fill(0)
        self._copy(phases, np.ascontiguousarray(slopes), to_fine=False)
        return self._adjoint.convolve(phases)
