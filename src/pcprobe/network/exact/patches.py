"""3×3 convolutions with few channels on one side, such as an image's, as products with that side's patches.

A patch is the square of pixels that one output meets, as a row. Its lines are copied in whole vectors, each
overwriting the surplus of the one before. Maps are (image, row, column, channel), and the padding is 1.

Upsampling by 2 puts zeros between the pixels, and then sums each 2×2 box. The box sum commutes with the
convolution, so it is done on the narrow side, and the zeros are never multiplied.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numba import njit

from pcprobe.compiled import compiler
from pcprobe.network.exact.products import aligned, multiply_into, whole_vectors
from pcprobe.network.exact.vectors import BARE, LANES, load, prefetch, repeated, store

BLOCK = 96
"""About so many patches are made at a time, and stay in the first cache."""
PIXEL = 4
"""A vector of this width holds a pixel of an image."""


@njit(**BARE)
def _copy(source: Any, target: Any) -> None:
    for n in range(len(source)):
        target[n] = source[n]


@njit(**BARE)
def _box(source: Any, channels: int, target: Any) -> None:
    """The sum of each 2×2 box of pixels. Both have a row for each line of pixels."""
    for row in range(len(source) - 1):
        for n in range(0, source.shape[1] - LANES - channels, LANES):
            upper = load(source, (row, n), LANES) + load(source, (row, n + channels), LANES)
            lower = load(source, (row + 1, n), LANES) + load(source, (row + 1, n + channels), LANES)
            store(target, (row, n), upper + lower)


@njit(**BARE)
def _pad(image: Any, window: Any, lines: Any) -> None:
    """Into the first of `lines`. At a stride of 2, patches are cut from its box sums, in the second."""
    stride, channels = window
    for row in range(len(image)):
        _copy(image[row], lines[0, row + 1, channels:])
    if stride == 2:
        _box(lines[0], channels, lines[1])


@njit(**BARE)
def _unfold(lines: Any, window: Any, top: int, patches: Any) -> None:
    """The patches of the output's rows from `top` on. Each leaves its first place free."""
    stride, channels = window
    padded = lines[stride - 1]
    for row in range(len(patches)):
        for line in range(3):
            source = stride * (top + row) + line
            for n in range(0, 3 * channels, LANES):
                for column in range(patches.shape[1]):
                    values = load(padded, (source, stride * column * channels + n), LANES)
                    store(patches, (row, column, 1 + line * 3 * channels + n), values)


@compiler(**BARE)
def _convolve(images: Any, window: Any, kernel: Any, out: Any, room: Any) -> None:
    """`out` is (image, pixel, channel). The kernel's first row is the bias."""
    lines, patches, flat = room
    columns = patches.shape[1]
    flat[:, 0] = 1
    for i in range(len(images)):
        _pad(images[i], window, lines)
        for first in range(0, out.shape[1], len(flat)):
            target = out[i, first : first + len(flat)]
            _unfold(lines, window, first // columns, patches[: len(target) // columns])
            multiply_into(flat[: len(target), : len(kernel)], kernel, target, False)


@compiler(**BARE)
def _correlate(images: Any, window: Any, slopes: Any, out: Any, room: Any) -> None:
    """Add the gradient at the kernel to the matrices of `out` in turn, which keeps their sums short."""
    lines, patches, flat = room
    columns, depth = patches.shape[1], out.shape[1]
    for i in range(len(images)):
        _pad(images[i], window, lines)
        for first in range(0, slopes.shape[1], len(flat)):
            above = slopes[i, first : first + len(flat)]
            _unfold(lines, window, first // columns, patches[: len(above) // columns])
            multiply_into(flat[: len(above), 1 : 1 + depth].T, above, out[i % len(out)], True)


@njit(**BARE)
def _overlap(first: Any, second: Any, channels: int, line: Any) -> None:
    """Sum two lines of patches, each (column, three pixels), and lay them on `line` at a stride of 2."""
    for n in range((channels - 1) // PIXEL * PIXEL, -1, -PIXEL):
        middle, right, carried = n + channels, n + 2 * channels, repeated(0, PIXEL)
        for x in range(len(first)):
            at = 2 * x * channels
            store(line, (at + n,), load(first, (x, n), PIXEL) + load(second, (x, n), PIXEL) + carried)
            store(line, (at + middle,), load(first, (x, middle), PIXEL) + load(second, (x, middle), PIXEL))
            carried = load(first, (x, right), PIXEL) + load(second, (x, right), PIXEL)
        store(line, (2 * len(first) * channels + n,), carried)


@compiler(**BARE)
def _fold(images: Any, channels: int, kernel: Any, out: Any, room: Any) -> None:
    """The adjoint of `_convolve` at a stride of 2. The last row of the room's patches is zeros."""
    lines, patches, flat = room
    rows, columns = len(patches) - 1, patches.shape[1]
    share = columns * len(kernel)
    for i in range(len(images)):
        multiply_into(images[i], kernel, flat[: rows * columns, : kernel.shape[1]], False)
        for y in range(rows + 1):
            prefetch(images, (i + 1) * images[i].size + y * share, share)
            _overlap(patches[y], patches[y - 1, :, 6 * channels :], channels, lines[0, 2 * y])
            _overlap(patches[y, :, 3 * channels :], patches[rows], channels, lines[0, 2 * y + 1])
        _box(lines[0], channels, lines[1])
        for row in range(2 * rows):
            _copy(lines[1, row, : out.shape[2]], out[i, row])


def suits(shape: Sequence[int]) -> bool:
    outputs, inputs, *size = shape
    return size == [3, 3] and inputs < LANES and outputs % LANES == 0


def _lines(images: np.ndarray) -> np.ndarray:
    return np.ascontiguousarray(images).reshape(*images.shape[:2], -1)


def _pixels(images: np.ndarray) -> np.ndarray:
    return np.ascontiguousarray(images).reshape(len(images), -1, images.shape[3])


def _room(narrow: np.ndarray, stride: int, whole: bool = False) -> tuple[np.ndarray, ...]:
    """For two padded images, and for some rows of patches, by row and flat. Each has a vector to spare."""
    _, rows, columns, channels = narrow.shape
    lines = np.zeros((2, rows + 2, (columns + 2) * channels + LANES), np.float32)
    rows, columns, width = rows // stride, columns // stride, whole_vectors(9 * channels + 1) + LANES
    patches = aligned(rows + 1 if whole else max(BLOCK // columns, 1), columns, width)
    patches.fill(0)
    return lines, patches, patches.reshape(-1, width)


def _convolved(images: np.ndarray, kernel: np.ndarray, stride: int, bias: np.ndarray | None) -> np.ndarray:
    """`kernel` is (line, column, input, output)."""
    (count, rows, columns, inputs), outputs = images.shape, kernel.shape[3]
    out = aligned(count, rows // stride, columns // stride, outputs)
    flat = aligned(1 + 9 * inputs, outputs)
    flat[0], flat[1:] = 0 if bias is None else bias, kernel.reshape(-1, outputs)
    _convolve(_lines(images), (stride, inputs), flat, _pixels(out), _room(images, stride))
    return out


def _correlated(images: np.ndarray, slopes: np.ndarray, stride: int) -> np.ndarray:
    """As (line, column, input, output)."""
    inputs, outputs = images.shape[3], slopes.shape[3]
    parts = aligned(8, 9 * inputs, outputs)
    parts.fill(0)
    _correlate(_lines(images), (stride, inputs), _pixels(slopes), parts, _room(images, stride))
    return parts.sum(0).reshape(3, 3, inputs, outputs)


def convolve(images: np.ndarray, weight: np.ndarray, bias: np.ndarray | None = None) -> np.ndarray:
    """By weights of few inputs. Equal patches give equal outputs."""
    return _convolved(images, weight.transpose(2, 3, 1, 0), 1, bias)


def weight_gradient(images: np.ndarray, slopes: np.ndarray) -> np.ndarray:
    return np.ascontiguousarray(_correlated(images, slopes, 1).transpose(3, 2, 0, 1))


class UpsampledFilters:
    """Upsampling by 2 and a convolution, by weights (output, input, 3, 3) whose inputs are whole vectors."""

    def __init__(self, weight: np.ndarray) -> None:
        self.outputs, self.inputs = weight.shape[:2]
        self.adjoint = np.ascontiguousarray(weight.transpose(2, 3, 0, 1)[::-1, ::-1])
        self.kernel = aligned(self.inputs, whole_vectors(9 * self.outputs))
        self.kernel.fill(0)
        self.kernel[:, : 9 * self.outputs] = self.adjoint.reshape(-1, self.inputs).T

    def convolve(self, images: np.ndarray) -> np.ndarray:
        count, rows, columns, _ = images.shape
        out = aligned(count, 2 * rows, 2 * columns, self.outputs)
        _fold(_pixels(images), self.outputs, self.kernel, _lines(out), _room(out, 2, whole=True))
        return out

    def back(self, slopes: np.ndarray) -> np.ndarray:
        return _convolved(slopes, self.adjoint, 2, None)

    def weight_gradient(self, images: np.ndarray, slopes: np.ndarray) -> np.ndarray:
        return np.ascontiguousarray(_correlated(slopes, images, 2)[::-1, ::-1].transpose(2, 3, 0, 1))
