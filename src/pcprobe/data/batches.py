"""Batches from images held in memory."""

import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from pcprobe.data.settings import Batching
from pcprobe.errors import InputError


class Split(NamedTuple):
    images: Any
    """uint8 (image, row, column, channel): an array, or a tensor that stays on a GPU."""
    labels: np.ndarray
    """int64"""

    def take(self, index: Any) -> "Split":
        return Split(self.images[index], self.labels[index])

    @property
    def shape(self) -> tuple[int, int, int]:
        """An image's channels, rows and columns, which is the order that a network takes them in."""
        _, rows, columns, channels = self.images.shape
        return channels, rows, columns


def hold_out(split: Split, count: int) -> tuple[Split, Split]:
    """The images left to train on, and `count` for validation. The choice depends on no seed."""
    total = len(split.labels)
    if count >= total:
        raise InputError(f"training.validation_images: there are only {total} training images")
    # NumPy promises that RandomState's stream, unlike Generator's, never changes.
    held = np.random.RandomState(0).permutation(total) < count
    return split.take(~held), split.take(held)


def pixel_statistics(images: np.ndarray) -> np.ndarray:
    """Each channel's mean and standard deviation, for pixels in [0, 1]. A constant one is only centred."""
    channels = images.shape[-1]
    counts = np.zeros((channels, 256))
    for part in np.array_split(images, math.ceil(images.size / 2**22)):
        counts += [np.bincount(part[..., channel].ravel(), minlength=256) for channel in range(channels)]
    shares, levels = counts / counts.sum(1, keepdims=True), np.arange(256) / 255
    mean = shares @ levels
    deviation = np.sqrt((shares * (levels - mean[:, None]) ** 2).sum(1))
    return np.stack([mean, np.where(deviation > 0, deviation, 1)])


def _crops(side: int, pad: int) -> np.ndarray:
    """(offset, position): where each crop of a reflect-padded line of pixels reads from."""
    return np.lib.stride_tricks.sliding_window_view(np.pad(np.arange(side), pad, mode="reflect"), side)


def epoch_batches(split: Split, training: Batching, seed: int, epoch: int, start: int = 0) -> Iterator[Split]:
    """Shuffled, reflect-padded, cropped and flipped batches, from batch `start` on.

    All draws come from (seed, epoch), so conditions share them, and a resumed run needs no generator state.
    """
    count, height, width, channels = split.images.shape
    random = np.random.default_rng([seed, epoch])
    order = random.permutation(count)
    offsets = random.integers(2 * training.pad + 1, size=(count, 2))
    flipped = np.less(random.random(count), 0.5 if training.flip else 0)
    row_crops, column_crops = _crops(height, training.pad), _crops(width, training.pad)
    pixels = split.images.reshape(-1, channels)
    for first in range(start * training.batch_size, count, training.batch_size):
        part = slice(first, first + training.batch_size)
        if not training.pad and not training.flip:
            yield split.take(order[part])
            continue
        rows, columns = row_crops[offsets[part, 0]], column_crops[offsets[part, 1]]
        columns = np.where(flipped[part, None], columns[:, ::-1], columns)
        index = ((order[part, None] * height + rows) * width)[:, :, None] + columns[:, None, :]
        images = pixels.take(index, axis=0) if isinstance(pixels, np.ndarray) else pixels[index]
        yield Split(images, split.labels[order[part]])
