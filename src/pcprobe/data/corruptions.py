"""Five corruptions, each at five severities. They are ours, and are not those of CIFAR-10-C.

An image's random draws depend only on its position, so every run and severity sees the same ones.
"""

import math

import numpy as np
import torch
from numpy.random import RandomState  # NumPy promises that its stream, unlike Generator's, never changes.
from torch import Tensor
from torchvision.transforms import InterpolationMode
from torchvision.transforms.v2 import functional as transforms


def _noise(image: Tensor, deviation: float, random: RandomState) -> Tensor:
    return image + deviation * torch.from_numpy(random.standard_normal(image.shape))


def _blur(image: Tensor, share: float, _random: RandomState) -> Tensor:
    side = min(image.shape[1:])
    reach = min(math.ceil(3 * share * side), side - 1)
    return transforms.gaussian_blur(image, [2 * reach + 1] * 2, [share * side] * 2)


def _contrast(image: Tensor, factor: float, _random: RandomState) -> Tensor:
    return transforms.adjust_contrast(image, factor)


def _rotation(image: Tensor, degrees: float, random: RandomState) -> Tensor:
    return transforms.rotate(image, degrees * int(random.choice((-1, 1))), InterpolationMode.BILINEAR)


def _occlusion(image: Tensor, share: float, random: RandomState) -> Tensor:
    sides = np.array(image.shape[1:])
    height, width = (share * sides).round().astype(int)
    top, left = (random.random(2) * (sides - (height, width) + 1)).astype(int)
    return transforms.erase(image, top, left, height, width, torch.tensor(128 / 255))


CORRUPTIONS = {
    "noise": (_noise, (0.05, 0.1, 0.15, 0.2, 0.3)),
    "blur": (_blur, (0.015, 0.025, 0.035, 0.05, 0.07)),
    "contrast": (_contrast, (0.75, 0.5, 0.4, 0.3, 0.15)),
    "rotation": (_rotation, (10, 15, 20, 30, 45)),
    "occlusion": (_occlusion, (0.2, 0.3, 0.4, 0.5, 0.6)),
}
"""Each one's function, and its strength at severities 1 to 5."""


def corrupted(images: np.ndarray, corruption: str, severity: int) -> np.ndarray:
    """Both are uint8 (image, row, column, channel)."""
    corrupt, strengths = CORRUPTIONS[corruption]
    random, result = RandomState(0), np.empty_like(images)
    for n, pixels in enumerate(images):
        image = torch.from_numpy(pixels / 255).permute(2, 0, 1)
        changed = corrupt(image, strengths[severity - 1], random)
        result[n] = (255 * changed.clamp(0, 1)).round().permute(1, 2, 0).numpy()
    return result
