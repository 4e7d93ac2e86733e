"""Batches from images held in memory."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from pcprobe.study.protocol import Training

SCALINGS = {
    "standardised": ((0.4914, 0.4822, 0.4465), (0.2470, 0.2435, 0.2616)),
    "symmetric": ((0.5, 0.5, 0.5), (0.5, 0.5, 0.5)),
}
"""The mean and the deviation of each channel, for pixels in [0, 1]."""


class Split(NamedTuple):
    images: np.ndarray
    """uint8 (image, row, column, channel)"""
    labels: np.ndarray
    """int64"""


def scaled(images: np.ndarray, scaling: str, dtype: type = np.float32) -> np.ndarray:
    """Network input, indexed (image, channel, row, column) and laid out channels-last."""
    mean, deviation = (np.tile(values, images.shape[2]) for values in SCALINGS[scaling])
    rows = images.reshape(-1, len(mean)) * (1 / (255 * deviation)).astype(dtype)
    rows -= (mean / deviation).astype(dtype)
    return rows.reshape(images.shape).transpose(0, 3, 1, 2)


def steps_per_epoch(images: int, training: Training) -> int:
    return math.ceil(images / training.batch_size)


def epoch_batches(split: Split, training: Training, seed: int, epoch: int, start: int = 0) -> Iterator[Split]:
    """Shuffled, reflect-padded, cropped and flipped batches, from batch `start` on.

    All draws come from (seed, epoch), so conditions share them, and a resumed run needs no generator state.
    """
    count, side, _, channels = split.images.shape
    random = np.random.default_rng([seed, epoch])
    order = random.permutation(count)
    offsets = random.integers(2 * training.pad + 1, size=(count, 2))
    flipped = np.less(random.random(count), 0.5 if training.flip else 0)
    padded = np.pad(np.arange(side), training.pad, mode="reflect")
    crops = np.lib.stride_tricks.sliding_window_view(padded, side)
    pixels = split.images.reshape(-1, channels)
    for first in range(start * training.batch_size, count, training.batch_size):
        part = slice(first, first + training.batch_size)
        rows, columns = crops[offsets[part, 0]], crops[offsets[part, 1]]
        columns = np.where(flipped[part, None], columns[:, ::-1], columns)
        index = ((order[part, None] * side + rows) * side)[:, :, None] + columns[:, None, :]
        yield Split(pixels.take(index, axis=0), split.labels[order[part]])
