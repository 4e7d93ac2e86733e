"""The transforms of winograd.py for a convolution whose input is first upsampled by 2.

Along a line, with the reversed taps k0, k1 and k2, the output is the sum of neighbours in a sequence whose
odd terms are k1·x, and whose even terms are the coefficients of x(z)·(k0 + k2·z). For four *coarse* pixels,
that takes four multiplications, and five at z = 0, 1, −1, 2 and ∞ (Toom and Cook). So a coarse 4×4 tile has
81 places, and reaches 10×10 *fine* pixels, of which the outer two rings overlap the neighbours'.

The arguments are those of transforms.py. `top` and `left` count fine pixels.
"""

from typing import Any

import numpy as np
from numba import njit

from pcprobe.network.exact.transforms import four_rows, pixel
from pcprobe.network.exact.vectors import BARE, LANES, load, repeated, store

G = np.array([[0, 0, 3], [-3, 0, -3], [1, 0, -1], [2, 0, 1], [6, 0, 0], [0, 6, 0]]) / 6
"""The taps' factor at each of the five points, with the divisors of the interpolation; and then k1."""
_FACTOR = np.minimum(np.arange(9), 5)
FILTER_AT = np.add.outer(6 * _FACTOR, _FACTOR).ravel()
"""Which of the 36 transformed filters each place uses."""


@njit(**BARE)
def _coarse_to_places(x0: Any, x1: Any, x2: Any, x3: Any) -> Any:
    two, even, odd = repeated(2, LANES), x0 + x2, x1 + x3
    return x0, even + odd, even - odd, x0 + two * (x1 + two * (x2 + two * x3)), x3, x0, x1, x2, x3


@njit(**BARE)
def _places_to_coarse(places: Any) -> Any:
    """The adjoint of `_coarse_to_places`."""
    m0, m1, m2, m3, m4, o0, o1, o2, o3 = places
    even, odd, twice = m1 + m2, m1 - m2, m3 + m3
    two, four = repeated(2, LANES), repeated(4, LANES)
    return m0 + even + m3 + o0, odd + twice + o1, even + two * twice + o2, odd + four * twice + m4 + o3


@njit(**BARE)
def _places_to_fine(places: Any) -> Any:
    m0, m1, m2, m3, m4, o0, o1, o2, o3 = places
    two, three = repeated(2, LANES), repeated(3, LANES)
    e0, e1 = two * m0, two * (m2 - m1 + m4) - m0 - m3
    e2, e3 = repeated(-2, LANES) * m0 - m1 - three * m2 - m4, m0 + m1 + m2 + m3 - two * m4
    return e0, e0 + o0, o0 + e1, e1 + o1, o1 + e2, e2 + o2, o2 + e3, e3 + o3, o3 + m4, m4


@njit(**BARE)
def _fine_to_places(f: Any) -> Any:
    """The adjoint of `_places_to_fine`."""
    two, three = repeated(2, LANES), repeated(3, LANES)
    e0, e1, e2, e3, e4 = f[0] + f[1], f[2] + f[3], f[4] + f[5], f[6] + f[7], f[8] + f[9]
    m3 = e3 - e1
    m0, m1, m2 = two * (e0 - e2) + m3, e3 - e2 - two * e1, e3 + two * e1 - three * e2
    return m0, m1, m2, m3, e4 - e2 - two * m3, f[1] + f[2], f[3] + f[4], f[5] + f[6], f[7] + f[8]


@njit(**BARE, forceinline=True)
def _nine(array: Any, first: int, stride: int, channel: int) -> Any:
    a, b, c, d = four_rows(array, first, stride, channel)
    e, f, g, h = four_rows(array, first + 4 * stride, stride, channel)
    return a, b, c, d, e, f, g, h, load(array, (first + 8 * stride, channel), LANES)


@njit(**BARE, forceinline=True)
def _two_pixels(image: Any, row: int, column: int, channel: int) -> Any:
    return pixel(image, row, column, channel), pixel(image, row + 1, column, channel)


@njit(**BARE, forceinline=True)
def _four_pixels(image: Any, row: int, column: int, channel: int) -> Any:
    return _two_pixels(image, row, column, channel) + _two_pixels(image, row + 2, column, channel)


@njit(**BARE)
def transform_coarse_patch(image: Any, top: int, left: int, out: Any, scratch: Any) -> None:
    for c in range(0, image.shape[2], LANES):
        for j in range(4):
            line = _coarse_to_places(*_four_pixels(image, top // 2, left // 2 + j, c))
            for i in range(9):
                store(scratch, (4 * i + j, 0), line[i])
        for i in range(9):
            line = _coarse_to_places(*four_rows(scratch, 4 * i, 1, 0))
            for j in range(9):
                store(out, (9 * i + j, c), line[j])


@njit(**BARE)
def transform_fine_patch(image: Any, top: int, left: int, out: Any, scratch: Any) -> None:
    for c in range(0, image.shape[2], LANES):
        for j in range(10):
            x = left + j - 1
            eight = _four_pixels(image, top - 1, x, c) + _four_pixels(image, top + 3, x, c)
            line = _fine_to_places(eight + _two_pixels(image, top + 7, x, c))
            for i in range(9):
                store(scratch, (10 * i + j, 0), line[i])
        for i in range(9):
            last = (load(scratch, (10 * i + 9, 0), LANES),)
            line = _fine_to_places(_nine(scratch, 10 * i, 1, 0) + last)
            for j in range(9):
                store(out, (9 * i + j, c), line[j])


@njit(**BARE)
def transform_coarse_tile(products: Any, top: int, left: int, image: Any, scratch: Any) -> None:
    rows, columns, channels = image.shape
    y, x = top // 2, left // 2
    for c in range(0, channels, LANES):
        for j in range(9):
            line = _places_to_coarse(_nine(products, j, 9, c))
            for i in range(4):
                store(scratch, (9 * i + j, 0), line[i])
        for i in range(min(4, rows - y)):
            line = _places_to_coarse(_nine(scratch, 9 * i, 1, 0))
            for j in range(4):
                if x + j < columns:
                    store(image, (y + i, x + j, c), line[j])


@njit(**BARE)
def transform_fine_tile(products: Any, top: int, left: int, image: Any, scratch: Any) -> None:
    """The tiles above and to the left must be done, since this adds to them where they overlap."""
    rows, columns, channels = image.shape
    for c in range(0, channels, LANES):
        for j in range(9):
            line = _places_to_fine(_nine(products, j, 9, c))
            for i in range(10):
                store(scratch, (9 * i + j, 0), line[i])
        for i in range(0 if top else 1, min(10, rows + 1 - top)):
            line = _places_to_fine(_nine(scratch, 9 * i, 1, 0))
            for j in range(10):
                if 0 <= left + j - 1 < columns:
                    at, overlaps = (top + i - 1, left + j - 1, c), (top > 0 and i < 2) or (left > 0 and j < 2)
                    store(image, at, line[j] + load(image, at, LANES) if overlaps else line[j])
