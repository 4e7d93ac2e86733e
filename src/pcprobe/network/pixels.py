"""Pixels to network input."""

from functools import lru_cache
from typing import Any

import torch
from torch import Tensor

from pcprobe.compiled import compiler

Statistics = tuple[tuple[float, ...], ...]
"""The mean and the deviation of each channel, for pixels in [0, 1]."""
CIFAR_STATISTICS = ((0.4914, 0.4822, 0.4465), (0.2470, 0.2435, 0.2616))


@lru_cache(maxsize=8)
def _terms(
    statistics: Statistics, columns: int, dtype: torch.dtype, device: torch.device
) -> tuple[Tensor, Tensor]:
    """What a row of pixels is multiplied by, and what is then taken from it."""
    mean, deviation = torch.tensor(statistics, dtype=torch.float64, device=device).repeat(1, columns)
    return (1 / (255 * deviation)).to(dtype), (mean / deviation).to(dtype)


@compiler(nogil=True)
def _scale(pixels: Any, factor: Any, offset: Any, out: Any) -> None:
    for image in range(len(pixels)):
        for n in range(len(factor)):
            out[image, n] = pixels[image, n] * factor[n] - offset[n]


def scaled(images: Any, statistics: Statistics, like: Tensor) -> Tensor:
    """uint8 images as (image, channel, row, column), laid out channels-last, in the precision of `like`."""
    count, rows, columns, _ = images.shape
    factor, offset = _terms(statistics, rows * columns, like.dtype, like.device)
    if like.is_cpu:
        out = factor.new_empty(count, len(factor))
        _scale(images.reshape(count, -1), factor.numpy(), offset.numpy(), out.numpy())
    else:
        out = torch.as_tensor(images, device=like.device).flatten(1).to(like).mul_(factor).sub_(offset)
    return out.view(images.shape).permute(0, 3, 1, 2)
