"""Batches from images held in memory."""

import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from pcprobe.data.settings import Batching


class Split(NamedTuple):
    images: Any
    """uint8 (image, row, column, channel): an array, or a tensor that stays on a GPU."""
    labels: np.ndarray
    """int64"""

    def take(self, index: Any) -> "Split":
        return Split(self.images[index], self.labels[index])


def steps_per_epoch(images: int, training: Batching) -> int:
    return math.ceil(images / training.batch_size)


def epoch_batches(split: Split, training: Batching, seed: int, epoch: int, start: int = 0) -> Iterator[Split]:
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
        images = pixels.take(index, axis=0) if isinstance(pixels, np.ndarray) else pixels[index]
        yield Split(images, split.labels[order[part]])
