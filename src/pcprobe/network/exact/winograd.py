"""3×3 convolution by Winograd's F(4×4, 3×3), with a quarter of the multiplications (Lavin and Gray 2016).

Each 6×6 patch of the input and each filter are transformed, multiplied place by place as 36 matrix products
over the channels, and transformed back to a 4×4 tile of the output. Maps are (image, row, column, channel).

A map that is upsampled by 2 before the convolution is read as it is, with the transforms of upsampled.py.
Those have 81 products for an 8×8 tile of the output.

F(2×2, 3×3) has 16 products for a 2×2 tile. It rounds no worse than the direct sum, and where the input is
flat, or the same along rows or columns, it gives exact ties. So it suits the pass that decides the pooling.
"""

import math
from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numba import njit

from pcprobe.compiled import compiler
from pcprobe.network.exact import upsampled
from pcprobe.network.exact.products import aligned, multiply, multiply_into
from pcprobe.network.exact.transforms import (
    transform_patch,
    transform_slope,
    transform_small_patch,
    transform_small_tile,
    transform_tile,
)
from pcprobe.network.exact.vectors import BARE, LANES, WIDE, prefetch


class Form(NamedTuple):
    side: int
    """Of a tile, in the larger of the two maps."""
    filter_at: np.ndarray
    """Which transformed filter each place of a tile is multiplied by."""
    transform: np.ndarray
    """Of a filter's nine taps."""


def _form(side: int, filter_at: np.ndarray, along_a_line: np.ndarray) -> Form:
    return Form(side, filter_at, np.kron(along_a_line, along_a_line).astype(np.float32))


_G = np.array([[6, 0, 0], [-4, -4, -4], [-4, 4, -4], [1, 2, 4], [1, -2, 4], [0, 0, 24]]) / 24
_SMALL = _form(2, np.arange(16), np.array([[2, 0, 0], [1, 1, 1], [1, -1, 1], [0, 0, 2]]) / 2)
_USUAL, _UPSAMPLED = _form(4, np.arange(36), _G), _form(8, upsampled.FILTER_AT, upsampled.G)
_NO_BIAS = np.zeros(0, np.float32)


@njit(**BARE)
def _locate(tile: int, down: int, across: int, side: int) -> Any:
    """The image that a tile is in, and its top and left there."""
    line, column = divmod(tile, across)
    return line // down, side * (line % down), side * column


@njit(**BARE)
def _fetch(maps: Any, tiles: int, first: int, count: int, share: Any) -> None:
    """Prefetch one share, of so many, of the memory in which `count` of the maps' tiles lie.

    The transforms would otherwise wait for it, while the products leave the memory idle.
    """
    size, (turn, turns) = maps.size // tiles, share
    part = count * size // turns + 1
    prefetch(maps, first * size + turn * part, part)


@compiler(**BARE)
def _correlate(images: Any, slopes: Any, form: Form, out: Any, room: Any) -> None:
    """Add the gradient at the transformed filters to `out`, which is (filter, input, output)."""
    (patches, products, scratch), side, places = room, form.side, len(form.filter_at)
    down, across = (slopes.shape[1] + side - 1) // side, (slopes.shape[2] + side - 1) // side
    tiles = len(images) * down * across
    _, inputs, outputs = out.shape
    for first in range(0, tiles, len(patches)):
        count = min(len(patches), tiles - first)
        for n in range(count):
            image, top, left = _locate(first + n, down, across, side)
            if side == 4:
                transform_patch(images[image], top, left, patches[n], scratch)
                transform_slope(slopes[image], top, left, products[n], scratch)
            else:
                upsampled.transform_coarse_patch(images[image], top, left, patches[n], scratch)
                upsampled.transform_fine_patch(slopes[image], top, left, products[n], scratch)
        for place, which in enumerate(form.filter_at):
            _fetch(images, tiles, first + count + across, count, (place, places))
            _fetch(slopes, tiles, first + count, count, (place, places))
            below, above = patches[:count, place, :inputs], products[:count, place, :outputs]
            multiply_into(below.T, above, out[which, :, :outputs], True)


@compiler(**BARE)
def _convolve(images: Any, filters: Any, form: Form, out: Any, room: Any, bias: Any) -> None:
    """Either `images` or `out` may have half the other's rows and columns. Only F(2×2, 3×3) adds `bias`."""
    (patches, products, scratch), side, places = room, form.side, len(form.filter_at)
    rows, columns = max(images.shape[1], out.shape[1]), max(images.shape[2], out.shape[2])
    down, across = (rows + side - 1) // side, (columns + side - 1) // side
    tiles = len(images) * down * across
    _, panels, _, width = filters.shape
    for first in range(0, tiles, len(patches)):
        count = min(len(patches), tiles - first)
        for n in range(count):
            image, top, left = _locate(first + n, down, across, side)
            if side == 2:
                transform_small_patch(images[image], top, left, patches[n], scratch)
            elif side == 4:
                transform_patch(images[image], top, left, patches[n], scratch)
            elif images.shape[1] < rows:
                upsampled.transform_coarse_patch(images[image], top, left, patches[n], scratch)
            else:
                upsampled.transform_fine_patch(images[image], top, left, patches[n], scratch)
        for place, which in enumerate(form.filter_at):
            _fetch(images, tiles, first + count + across, count, (place, places))
            _fetch(out, tiles, first, count, (place, places))
            for panel in range(panels):
                target = products[:count, place, panel * width : (panel + 1) * width]
                multiply_into(patches[:count, place], filters[which, panel], target, False)
        for n in range(count):
            image, top, left = _locate(first + n, down, across, side)
            if side == 2:
                transform_small_tile(products[n], top, left, out[image], scratch, bias)
            elif side == 4:
                transform_tile(products[n], top, left, out[image], scratch)
            elif out.shape[1] < rows:
                upsampled.transform_coarse_tile(products[n], top, left, out[image], scratch)
            else:
                upsampled.transform_fine_tile(products[n], top, left, out[image], scratch)


def suits(shape: Sequence[int]) -> bool:
    outputs, inputs, *size = shape
    return size == [3, 3] and outputs % LANES == inputs % LANES == 0


def _room(form: Form, inputs: int, outputs: int, few: int = 12) -> tuple[np.ndarray, ...]:
    """For the patches and the products of a block of tiles, as (tile, place, channel), and for one tile."""
    # A few tiles stay in the cache, but each block reads all the filters again.
    tiles = few if inputs * outputs <= 2**13 else 132
    # The spare place and lanes keep the tiles and their places from falling on the same lines of the cache.
    places = len(form.filter_at) | 1
    return aligned(tiles, places, inputs + LANES), aligned(tiles, places, outputs + LANES), aligned(90, LANES)


def _transformed(weight: np.ndarray, form: Form) -> np.ndarray:
    """As (filter, panel, input, output within the panel)."""
    outputs, inputs = weight.shape[:2]
    width = math.gcd(outputs, WIDE)
    panels = weight.reshape(-1, width, inputs, 3, 3).transpose(3, 4, 0, 2, 1)
    flat = multiply(form.transform, np.ascontiguousarray(panels).reshape(9, -1))
    return flat.reshape(len(flat), -1, inputs, width)


def convolve_precisely(images: np.ndarray, weight: np.ndarray, bias: np.ndarray | None = None) -> np.ndarray:
    """By F(2×2, 3×3)."""
    outputs, inputs = weight.shape[:2]
    out, room = aligned(*images.shape[:3], outputs), _room(_SMALL, inputs, outputs, few=24)
    offset = _NO_BIAS if bias is None else bias
    _convolve(np.ascontiguousarray(images), _transformed(weight, _SMALL), _SMALL, out, room, offset)
    return out


class Filters:
    """A convolution with a padding of 1 and no bias, by weights that are (output, input, 3, 3).

    With a `scale` of 2, its input is first upsampled.
    """

    def __init__(self, weight: np.ndarray, scale: int = 1) -> None:
        self.weight, self.scale = weight, scale
        self.outputs, self.inputs = weight.shape[:2]
        self.form = _USUAL if scale == 1 else _UPSAMPLED

    @cached_property
    def _forward(self) -> np.ndarray:
        return _transformed(self.weight, self.form)

    @cached_property
    def _adjoint(self) -> np.ndarray:
        # The upsampled form has adjoint transforms. The usual one is a convolution by the reversed taps.
        swapped = self.weight.swapaxes(0, 1)
        return _transformed(swapped if self.scale == 2 else swapped[:, :, ::-1, ::-1], self.form)

    def convolve(self, images: np.ndarray) -> np.ndarray:
        count, rows, columns, _ = images.shape
        out = aligned(count, self.scale * rows, self.scale * columns, self.outputs)
        room = _room(self.form, self.inputs, self.outputs)
        _convolve(np.ascontiguousarray(images), self._forward, self.form, out, room, _NO_BIAS)
        return out

    def back(self, slopes: np.ndarray) -> np.ndarray:
        count, rows, columns, _ = slopes.shape
        out = aligned(count, rows // self.scale, columns // self.scale, self.inputs)
        room = _room(self.form, self.outputs, self.inputs)
        _convolve(np.ascontiguousarray(slopes), self._adjoint, self.form, out, room, _NO_BIAS)
        return out

    def weight_gradient(self, images: np.ndarray, slopes: np.ndarray) -> np.ndarray:
        found = aligned(36, self.inputs, self.outputs)
        found.fill(0)
        room = _room(self.form, self.inputs, self.outputs, few=24)
        _correlate(np.ascontiguousarray(images), np.ascontiguousarray(slopes), self.form, found, room)
        taps = multiply(np.ascontiguousarray(self.form.transform.T), found.reshape(36, -1))
        return np.ascontiguousarray(taps.reshape(3, 3, self.inputs, self.outputs).transpose(3, 2, 0, 1))
