"""Convolutions with few channels on one side, such as an image's, as products with that side's patches.

A patch is the square of pixels that one output meets, as a row. Its lines are copied in whole vectors, each
overwriting the surplus of the one before. Maps are (image, row, column, channel), and the padding is 1.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numba import njit

from pcprobe.compiled import compiler
from pcprobe.network.exact.products import aligned, multiply_into
from pcprobe.network.exact.transforms import pixel
from pcprobe.network.exact.vectors import BARE, LANES, load, prefetch, store

# Line a of the 4×4 kernel sums the 3×3 kernel's lines that meet one upsampled pixel at offset a.
_OVERLAP = np.array([[0, 0, 1], [0, 1, 1], [1, 1, 0], [1, 0, 0]], np.float32)
EXPANSION = np.kron(_OVERLAP, _OVERLAP)
"""Upsampling by 2 and a 3×3 kernel make a transposed convolution of stride 2, by this times the kernel."""
BLOCK = 96
"""About so many patches are made at a time, and stay in the first cache."""


@njit(**BARE)
def _copy(source: Any, target: Any) -> None:
    for n in range(len(source)):
        target[n] = source[n]


@njit(**BARE)
def _pad(image: Any, padded: Any) -> None:
    """`image` has a row for each line of pixels."""
    for row in range(len(image)):
        _copy(image[row], padded[row + 1, (padded.shape[1] - LANES - image.shape[1]) // 2 :])


@njit(**BARE)
def _unfold(padded: Any, window: Any, top: int, patches: Any) -> None:
    """The patches of the output's rows from `top` on. Each leaves its first place free."""
    size, stride, channels = window
    for row in range(len(patches)):
        for line in range(size):
            source = stride * (top + row) + line
            for n in range(0, size * channels, LANES):
                for column in range(patches.shape[1]):
                    values = load(padded, (source, stride * column * channels + n), LANES)
                    store(patches, (row, column, 1 + line * size * channels + n), values)


@compiler(**BARE)
def _convolve(images: Any, window: Any, kernel: Any, out: Any, room: Any) -> None:
    """`out` is (image, pixel, channel). The kernel's first row is the bias."""
    padded, patches, flat = room
    columns = patches.shape[1]
    flat[:, 0] = 1
    for i in range(len(images)):
        _pad(images[i], padded)
        for first in range(0, out.shape[1], len(flat)):
            target = out[i, first : first + len(flat)]
            _unfold(padded, window, first // columns, patches[: len(target) // columns])
            multiply_into(flat[: len(target), : len(kernel)], kernel, target, False)


@compiler(**BARE)
def _correlate(images: Any, window: Any, slopes: Any, out: Any, room: Any) -> None:
    """Add the gradient at the kernel to the matrices of `out` in turn, which keeps their sums short."""
    padded, patches, flat = room
    columns, depth = patches.shape[1], out.shape[1]
    for i in range(len(images)):
        _pad(images[i], padded)
        for first in range(0, slopes.shape[1], len(flat)):
            above = slopes[i, first : first + len(flat)]
            _unfold(padded, window, first // columns, patches[: len(above) // columns])
            multiply_into(flat[: len(above), 1 : 1 + depth].T, above, out[i % len(out)], True)


@compiler(**BARE)
def _fold(images: Any, kernel: Any, out: Any, room: Any) -> None:
    """The transposed convolution, 4×4 with a stride of 2. Each pair of its pixels lies in four patches."""
    padded, patches, flat = room
    rows, columns, _ = patches.shape
    pair, share = kernel.shape[1] // 8, columns * len(kernel) // 2
    for i in range(len(images)):
        multiply_into(images[i], kernel, flat[:, : kernel.shape[1]], False)
        for row in range(1, 2 * rows + 1):
            y = row // 2
            prefetch(images, (i + 1) * images[i].size + (row - 1) * share, share)
            for x in range(columns + 1):
                for n in range(0, pair, LANES):
                    upper = 2 * pair * (row % 2) + n
                    lower = upper + 4 * pair
                    near = pixel(patches, y, x, upper) + pixel(patches, y, x - 1, upper + pair)
                    far = pixel(patches, y - 1, x, lower) + pixel(patches, y - 1, x - 1, lower + pair)
                    store(padded, (row, pair * x + n), near + far)
        for row in range(2 * rows):
            _copy(padded[row + 1, pair // 2 : pair // 2 + out.shape[2]], out[i, row])


def suits(shape: Sequence[int]) -> bool:
    outputs, inputs, *size = shape
    return size == [3, 3] and inputs < LANES and outputs % LANES == 0


def _lines(images: np.ndarray) -> np.ndarray:
    return np.ascontiguousarray(images).reshape(*images.shape[:2], -1)


def _pixels(images: np.ndarray) -> np.ndarray:
    return np.ascontiguousarray(images).reshape(len(images), -1, images.shape[3])


def _room(narrow: np.ndarray, size: int, stride: int, whole: bool = False) -> tuple[np.ndarray, ...]:
    """For a padded image, and for some rows of patches, by row and flat. Each has a vector to spare."""
    _, rows, columns, channels = narrow.shape
    padded = np.zeros((rows + 2, (columns + 2) * channels + LANES), np.float32)
    rows, columns = rows // stride, columns // stride
    width = (size * size * channels // LANES + 2) * LANES
    patches = aligned(rows if whole else max(BLOCK // columns, 1), columns, width)
    return padded, patches, patches.reshape(-1, width)


def _convolved(images: np.ndarray, kernel: np.ndarray, stride: int, bias: np.ndarray | None) -> np.ndarray:
    """`kernel` is (line, column, input, output)."""
    (count, rows, columns, inputs), (size, _, _, outputs) = images.shape, kernel.shape
    out = aligned(count, rows // stride, columns // stride, outputs)
    flat = aligned(1 + size * size * inputs, outputs)
    flat[0], flat[1:] = 0 if bias is None else bias, kernel.reshape(-1, outputs)
    _convolve(_lines(images), (size, stride, inputs), flat, _pixels(out), _room(images, size, stride))
    return out


def _correlated(images: np.ndarray, slopes: np.ndarray, size: int, stride: int) -> np.ndarray:
    """As (line, column, input, output)."""
    inputs, outputs = images.shape[3], slopes.shape[3]
    parts = aligned(8, size * size * inputs, outputs)
    parts.fill(0)
    _correlate(_lines(images), (size, stride, inputs), _pixels(slopes), parts, _room(images, size, stride))
    return parts.sum(0).reshape(size, size, inputs, outputs)


def convolve(images: np.ndarray, weight: np.ndarray, bias: np.ndarray | None = None) -> np.ndarray:
    """By 3×3 weights of few inputs. Equal patches give equal outputs."""
    return _convolved(images, weight.transpose(2, 3, 1, 0), 1, bias)


def weight_gradient(images: np.ndarray, slopes: np.ndarray) -> np.ndarray:
    return np.ascontiguousarray(_correlated(images, slopes, 3, 1).transpose(3, 2, 0, 1))


class UpsampledFilters:
    """Upsampling by 2 and a convolution, by weights (output, input, 3, 3) whose inputs are whole vectors."""

    def __init__(self, weight: np.ndarray) -> None:
        self.outputs, self.inputs = weight.shape[:2]
        self.kernel = (EXPANSION @ weight.reshape(-1, 9).T).reshape(4, 4, self.outputs, self.inputs)

    def convolve(self, images: np.ndarray) -> np.ndarray:
        count, rows, columns, _ = images.shape
        out, kernel = (
            aligned(count, 2 * rows, 2 * columns, self.outputs),
            aligned(self.inputs, 16 * self.outputs),
        )
        kernel[:] = self.kernel.reshape(-1, self.inputs).T
        _fold(_pixels(images), kernel, _lines(out), _room(out, 4, 2, whole=True))
        return out

    def back(self, slopes: np.ndarray) -> np.ndarray:
        return _convolved(slopes, self.kernel, 2, None)

    def weight_gradient(self, images: np.ndarray, slopes: np.ndarray) -> np.ndarray:
        taps = _correlated(slopes, images, 4, 2).reshape(16, -1).T @ EXPANSION
        return taps.reshape(self.outputs, self.inputs, 3, 3)
