"""Networks from a seed, and from a checkpoint."""

from collections.abc import Mapping

import torch
from torch import Tensor

from pcprobe.network.architectures import Architecture
from pcprobe.network.base import Network
from pcprobe.network.papers.backbone import described_by


def initialised(architecture: Architecture, classes: int, seed: int, reconstructs: bool = False) -> Network:
    """On the CPU, so that a seed gives the same start on every device."""
    with torch.random.fork_rng(devices=[]), torch.device("cpu"):
        torch.default_generator.manual_seed(seed)
        return architecture.build(classes, reconstructs)


def epoch_prefix(epoch: int | None) -> str:
    """How a checkpoint's names begin for the network as it was after an earlier epoch."""
    return f"epoch-{epoch}/" if epoch else ""


def from_tensors(tensors: Mapping[str, Tensor], epoch: int | None = None) -> Network:
    """The network that a checkpoint holds, in float32 whatever precision it was stored in."""
    prefix = epoch_prefix(epoch)
    tensors = {name.removeprefix(prefix): each for name, each in tensors.items() if name.startswith(prefix)}
    network = described_by(tensors)
    network.load(tensors)
    return network
