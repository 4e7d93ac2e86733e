"""The transforms of one patch or tile in winograd.py, a vector of channels at a time.

Each takes the tile's top and left in the image, a matrix of (place, channel), and room for 90 vectors.
"""

from typing import Any

from numba import njit

from pcprobe.network.exact.vectors import BARE, LANES, load, repeated, store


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
def four_rows(array: Any, first: int, stride: int, channel: int) -> Any:
    return (
        load(array, (first, channel), LANES),
        load(array, (first + stride, channel), LANES),
        load(array, (first + 2 * stride, channel), LANES),
        load(array, (first + 3 * stride, channel), LANES),
    )


@njit(**BARE, forceinline=True)
def _six(array: Any, first: int, stride: int, channel: int) -> Any:
    fifth = load(array, (first + 4 * stride, channel), LANES)
    sixth = load(array, (first + 5 * stride, channel), LANES)
    a, b, c, d = four_rows(array, first, stride, channel)
    return a, b, c, d, fifth, sixth


@njit(**BARE, forceinline=True)
def pixel(image: Any, row: int, column: int, channel: int) -> Any:
    """A vector of channels, which are zero outside the image."""
    if 0 <= row < image.shape[0] and 0 <= column < image.shape[1]:
        return load(image, (row, column, channel), LANES)
    return repeated(0, LANES)


@njit(**BARE)
def transform_patch(image: Any, top: int, left: int, out: Any, scratch: Any) -> None:
    for c in range(0, image.shape[2], LANES):
        for j in range(6):
            x = left + j - 1
            line = _patch_line(
                pixel(image, top - 1, x, c),
                pixel(image, top, x, c),
                pixel(image, top + 1, x, c),
                pixel(image, top + 2, x, c),
                pixel(image, top + 3, x, c),
                pixel(image, top + 4, x, c),
            )
            for i in range(6):
                store(scratch, (6 * i + j, 0), line[i])
        for i in range(6):
            line = _patch_line(*_six(scratch, 6 * i, 1, 0))
            for j in range(6):
                store(out, (6 * i + j, c), line[j])


@njit(**BARE)
def transform_tile(products: Any, top: int, left: int, image: Any, scratch: Any) -> None:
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
def transform_slope(image: Any, top: int, left: int, out: Any, scratch: Any) -> None:
    for c in range(0, image.shape[2], LANES):
        for j in range(4):
            x = left + j
            line = _slope_line(
                pixel(image, top, x, c),
                pixel(image, top + 1, x, c),
                pixel(image, top + 2, x, c),
                pixel(image, top + 3, x, c),
            )
            for i in range(6):
                store(scratch, (6 * i + j, 0), line[i])
        for i in range(6):
            line = _slope_line(*four_rows(scratch, 6 * i, 1, 0))
            for j in range(6):
                store(out, (6 * i + j, c), line[j])


@njit(**BARE)
def _small_patch_line(d0: Any, d1: Any, d2: Any, d3: Any) -> Any:
    return d0 - d2, d1 + d2, d2 - d1, d1 - d3


@njit(**BARE)
def _small_tile_line(m0: Any, m1: Any, m2: Any, m3: Any) -> Any:
    return m0 + m1 + m2, m1 - m2 - m3


@njit(**BARE)
def transform_small_patch(image: Any, top: int, left: int, out: Any, scratch: Any) -> None:
    """The 4×4 patch of F(2×2, 3×3)."""
    for c in range(0, image.shape[2], LANES):
        for j in range(4):
            x = left + j - 1
            line = _small_patch_line(
                pixel(image, top - 1, x, c),
                pixel(image, top, x, c),
                pixel(image, top + 1, x, c),
                pixel(image, top + 2, x, c),
            )
            for i in range(4):
                store(scratch, (4 * i + j, 0), line[i])
        for i in range(4):
            line = _small_patch_line(*four_rows(scratch, 4 * i, 1, 0))
            for j in range(4):
                store(out, (4 * i + j, c), line[j])


@njit(**BARE)
def transform_small_tile(products: Any, top: int, left: int, image: Any, scratch: Any, bias: Any) -> None:
    """The 2×2 tile of F(2×2, 3×3). `bias` may be empty."""
    rows, columns, channels = image.shape
    for c in range(0, channels, LANES):
        for j in range(4):
            upper, lower = _small_tile_line(*four_rows(products, j, 4, c))
            store(scratch, (j, 0), upper)
            store(scratch, (4 + j, 0), lower)
        offset = load(bias, (c,), LANES) if len(bias) else repeated(0, LANES)
        for i in range(min(2, rows - top)):
            first, second = _small_tile_line(*four_rows(scratch, 4 * i, 1, 0))
            store(image, (top + i, left, c), first + offset)
            if left + 1 < columns:
                store(image, (top + i, left + 1, c), second + offset)
