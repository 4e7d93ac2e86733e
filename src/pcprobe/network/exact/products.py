"""Matrix products. Calling a library costs as much as a small product, so those are compiled."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import torch
from numba import njit
from numba.extending import register_jitable

from pcprobe.compiled import compiler
from pcprobe.network.exact.vectors import BARE, LANES, WIDE, load, prefetch, repeated, store
from pcprobe.network.onednn import packed_product, product

IN_CACHE = 2**17
"""The elements of the largest right operand that the compiled loop takes."""
TINY = 2**18
"""NumPy takes any other product of up to so many multiplications."""


def _panel(width: int) -> Any:
    @njit(**BARE)
    def panel(a: Any, b: Any, out: Any, column: int, adding: bool) -> None:
        """`width` columns of a @ b, six rows at a time. The last row is repeated to fill the last group."""
        last, sixes = len(a) - 1, (len(a) + 3) // 6
        if 6 * sixes <= last:  # As in batches of 32 and 128, one or two rows are over.
            i0 = 6 * sixes
            s0 = s1 = repeated(0, width)
            if adding:
                s0, s1 = load(out, (i0, column), width), load(out, (last, column), width)
            for k in range(len(b)):
                row = load(b, (k, column), width)
                s0 = s0 + repeated(a[np.uintp(i0), k], width) * row
                s1 = s1 + repeated(a[np.uintp(last), k], width) * row
            store(out, (i0, column), s0)
            store(out, (last, column), s1)
        for i0 in range(0, 6 * sixes, 6):
            i1, i2, i3 = min(i0 + 1, last), min(i0 + 2, last), min(i0 + 3, last)
            i4, i5 = min(i0 + 4, last), min(i0 + 5, last)
            s0 = s1 = s2 = s3 = s4 = s5 = repeated(0, width)
            if adding:
                s0, s1 = load(out, (i0, column), width), load(out, (i1, column), width)
                s2, s3 = load(out, (i2, column), width), load(out, (i3, column), width)
                s4, s5 = load(out, (i4, column), width), load(out, (i5, column), width)
            for k in range(len(b)):
                row = load(b, (k, column), width)
                s0 = s0 + repeated(a[np.uintp(i0), k], width) * row
                s1 = s1 + repeated(a[np.uintp(i1), k], width) * row
                s2 = s2 + repeated(a[np.uintp(i2), k], width) * row
                s3 = s3 + repeated(a[np.uintp(i3), k], width) * row
                s4 = s4 + repeated(a[np.uintp(i4), k], width) * row
                s5 = s5 + repeated(a[np.uintp(i5), k], width) * row
            store(out, (i0, column), s0)
            store(out, (i1, column), s1)
            store(out, (i2, column), s2)
            store(out, (i3, column), s3)
            store(out, (i4, column), s4)
            store(out, (i5, column), s5)

    return panel


_wide, _double, _single = _panel(WIDE), _panel(2 * LANES), _panel(LANES)


@compiler(**BARE)
def multiply_into(a: Any, b: Any, out: Any, adding: bool) -> None:
    """Put a @ b in `out`, or add it. The rows of `b` and `out` are contiguous, and whole vectors long."""
    column, columns = 0, b.shape[1]
    while column + WIDE <= columns:
        _wide(a, b, out, column, adding)
        column += WIDE
    if column + 2 * LANES <= columns:
        _double(a, b, out, column, adding)
        column += 2 * LANES
    if column < columns:
        _single(a, b, out, column, adding)


def aligned(*shape: int) -> np.ndarray:
    """An empty array that begins at a cache line, so that no vector straddles two.

    Torch's do too, but glibc cannot put an aligned block where one of its size was freed, so the heap grows.
    """
    size = math.prod(shape)
    room = np.empty(size + 16, np.float32)
    first = -room.__array_interface__["data"][0] % 64 // 4
    return room[first : first + size].reshape(shape)


@register_jitable
def whole_vectors(count: int) -> int:
    """`count`, rounded up."""
    return -(-count // LANES) * LANES


def is_small(b: np.ndarray) -> bool:
    return b.size <= IN_CACHE and b.shape[1] % LANES == 0


def multiply(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """a @ b"""
    if is_small(b) and b.flags.c_contiguous:
        out = aligned(len(a), b.shape[1])
        multiply_into(a, b, out, False)
        return out
    if len(a) * b.size <= TINY:
        return a @ b
    return product(torch.from_numpy(a), torch.from_numpy(b)).numpy()


def multiplier(b: np.ndarray, rows: int) -> Callable[[np.ndarray], np.ndarray]:
    """`multiply` by `b`, which is laid out once for many left operands of so many rows."""
    if is_small(b) and not b.flags.c_contiguous:
        copy = aligned(*b.shape)
        copy[:] = b
        return partial(multiply, b=copy)
    if b.size <= IN_CACHE:
        return partial(multiply, b=b)
    times = packed_product(torch.from_numpy(b), rows)
    return lambda a: times(torch.from_numpy(a)).numpy()


@compiler(**BARE)
def _lower_gram(b: Any, out: Any, room: Any) -> None:
    for first in range(0, len(b), len(room)):
        count = min(len(room), len(b) - first)
        if b.strides[1] == b.itemsize:
            for row in range(count):
                for column in range(0, b.shape[1], LANES):
                    store(room, (row, column), load(b, (first + row, column), LANES))
        else:
            for column in range(b.shape[1]):
                prefetch(b, (column + 4) * len(b) + first, count)
                for row in range(count):
                    room[row, column] = b[np.uintp(first + row), column]
        for top in range(0, b.shape[1], 12):
            bottom = min(top + 12, b.shape[1])
            right = whole_vectors(bottom)
            rows, panel = room[:count, top:bottom].T, room[:count, :right]
            multiply_into(rows, panel, out[top:bottom, :right], first > 0)
    for row in range(len(out)):
        for column in range(row + 1, len(out)):
            out[row, column] = out[column, row]


def gram(b: np.ndarray) -> np.ndarray:
    """bᵀ @ b, of which little more than one triangle is computed. Rows must be whole vectors long."""
    out = aligned(b.shape[1], b.shape[1])
    # The spare lanes keep the rows of a panel from falling on the same lines of the cache.
    _lower_gram(b, out, aligned(128, b.shape[1] + LANES))
    return out
