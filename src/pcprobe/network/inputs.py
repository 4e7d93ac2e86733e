"""Batches of pixels to network input."""

import torch
from torch import Tensor

from pcprobe.data.batches import Split

SCALINGS = {
    "standardised": ((0.4914, 0.4822, 0.4465), (0.2470, 0.2435, 0.2616)),
    "symmetric": ((0.5, 0.5, 0.5), (0.5, 0.5, 0.5)),
}
"""The mean and the deviation of each channel, for pixels in [0, 1]."""


def as_input(batch: Split, scaling: str, like: Tensor) -> tuple[Tensor, Tensor]:
    """Images, laid out channels-last, and labels; on the device of `like`, and in its precision."""
    images, labels = (torch.as_tensor(array, device=like.device) for array in batch)
    terms = torch.tensor(SCALINGS[scaling], dtype=torch.float64, device=like.device)
    mean, deviation = terms.repeat(1, images.shape[2])
    rows = images.reshape(-1, len(mean)).to(like)
    rows.mul_((1 / (255 * deviation)).to(like)).sub_((mean / deviation).to(like))
    return rows.view(images.shape).permute(0, 3, 1, 2), labels
