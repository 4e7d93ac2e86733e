"""Networks from a seed, and from a checkpoint."""

from collections.abc import Mapping

import torch
from torch import Tensor

from pcprobe.errors import InputError
from pcprobe.network.architectures import Architecture
from pcprobe.network.architectures.kind import Task
from pcprobe.network.base import Network
from pcprobe.network.papers.backbone import Backbone, described_by
from pcprobe.network.settings import ProbeSettings, RunSettings

RGB = (3, 32, 32)
MAX_CLASSES = 100_000


def initialised(architecture: Architecture, task: Task, seed: int) -> Network:
    """On the CPU, so that a seed gives the same start on every device."""
    with torch.random.fork_rng(devices=[]), torch.device("cpu"):
        torch.default_generator.manual_seed(seed)
        network = architecture.build(task)
        if not isinstance(network, Backbone):
            network.register_buffer("class_count", torch.tensor([task.classes]))
    return network


def task_of(settings: RunSettings | ProbeSettings, shape: tuple[int, ...], classes: int) -> Task:
    return Task(shape, classes, settings.dynamics.alpha_gen > 0, settings.dynamics.reconstruct_image)


def epoch_prefix(epoch: int | None) -> str:
    """How a checkpoint's names begin for the network as it was after an earlier epoch."""
    return f"epoch-{epoch}/" if epoch else ""


def from_tensors(
    tensors: Mapping[str, Tensor],
    epoch: int | None = None,
    shape: tuple[int, ...] = RGB,
    settings: ProbeSettings | None = None,
) -> Network:
    """The network that a checkpoint holds, in float32 whatever precision it was stored in.

    Its architecture is that of `settings`, else the papers'. A checkpoint never decides what code is run.
    """
    prefix = epoch_prefix(epoch)
    tensors = {name.removeprefix(prefix): each for name, each in tensors.items() if name.startswith(prefix)}
    if settings and settings.network:
        count = tensors.get("class_count")
        if count is None or count.numel() != 1 or not 0 < count.item() <= MAX_CLASSES:
            raise InputError("the checkpoint has no class_count, so it is not one of this architecture")
        network = initialised(settings.network, task_of(settings, shape, int(count.item())), seed=0)
    else:
        network = described_by(tensors, shape)
    if settings and settings.scaling == "own":
        network.standardise(torch.ones(2, shape[0], device="cpu"))
    network.load(tensors)
    return network
