"""Evaluate a network on test images: both readouts, as the columns of a per-image table."""

import copy
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import torch

from pcprobe.data.batches import Split
from pcprobe.errors import InputError
from pcprobe.network.backbone import Backbone
from pcprobe.network.energy import Parts
from pcprobe.network.fast.probe import FastProbe
from pcprobe.network.fast.reduced import reducible
from pcprobe.network.inputs import as_input
from pcprobe.network.noise import Noise
from pcprobe.network.probe import LiteralProbe, Reading, clamped
from pcprobe.network.settings import ProbeSettings

BATCH = 128
PROBES: dict[str, type[FastProbe | LiteralProbe]] = {"fast": FastProbe, "literal": LiteralProbe}


@torch.no_grad()
def probe_errors(network: Backbone, split: Split, settings: ProbeSettings) -> tuple[float, float]:
    """The relative errors of `fast` against `literal` in float64: the worst energy's, and the movement's.

    Each of the first few images is settled under its label and under the next class, with the same noise.
    """
    images, labels = (np.concatenate([array[: settings.check_images]] * 2) for array in split)
    labels[len(labels) // 2 :] += 1
    exact = copy.deepcopy(network).double()
    inputs, classes = as_input(Split(images, labels % network.classes), settings.scaling, exact.like)
    noise = Noise(replayed=True)
    ours, our_movement = FastProbe(network, settings.dynamics).clamped(
        inputs.to(network.like), classes, noise
    )
    parts, movement = clamped(exact, inputs, exact.sweep(inputs)[0], classes, settings.dynamics, noise)
    ratios = ours / parts.total, our_movement.mean(0).max() / movement.mean(0).max()
    energy_error, movement_error = ((r - 1).abs().nan_to_num(1e300, 1e300).max() for r in ratios)
    return energy_error.item(), movement_error.item()


def input_batches(network: Backbone, split: Split, count: int, scaling: str) -> Iterator[tuple[slice, Any]]:
    """The first `count` images and their labels, a batch at a time, each with its place among them."""
    for first in range(0, count, BATCH):
        part = slice(first, min(first + BATCH, count))
        yield part, as_input(Split(split.images[part], split.labels[part]), scaling, network.like)


def _with_cross_entropy(reading: Reading) -> Reading:
    surprise = -reading.logits.double().log_softmax(1)
    settled = Parts(reading.settled.generative, reading.settled.discriminative + surprise)
    return reading._replace(settled=settled, unsettled=reading.unsettled + surprise)


def by_class_columns(matrices: dict[str, torch.Tensor]) -> dict[str, torch.Tensor]:
    """Each (image, class) matrix as the columns `<name>_0`, `<name>_1`, …"""
    return {f"{name}_{k}": column for name, values in matrices.items() for k, column in enumerate(values.T)}


def _columns(reading: Reading) -> dict[str, torch.Tensor]:
    by_class = {
        "logit": reading.logits,
        "energy": reading.settled.total,
        "unsettled_energy": reading.unsettled,
        "generative_energy": reading.settled.generative.float(),
        "discriminative_energy": reading.settled.discriminative.float(),
    }
    columns = by_class_columns(by_class)
    for clamp, layers in zip(("label", "prediction"), reading.movement.float().permute(1, 2, 0), strict=True):
        columns |= {f"movement_{clamp}_{n}": column for n, column in enumerate(layers, 1)}
    return columns


def evaluate(
    network: Backbone, split: Split, settings: ProbeSettings, report: Callable[[int, int, str], None]
) -> tuple[dict[str, np.ndarray], dict[str, Any]]:
    """The table's columns, and which solver made them with the errors that decided it."""
    count = settings.images or len(split.labels)
    if count > len(split.labels):
        raise InputError(f"{count} images were asked for, but the test set has {len(split.labels)}")
    if split.labels.max() >= network.classes:
        raise InputError(f"the network has {network.classes} classes, the data {split.labels.max() + 1}")
    network.eval()
    if settings.dynamics.reconstruct_image and "conv0" not in network.generator:
        raise InputError("this condition reconstructs the image, but the checkpoint has no generator.conv0")
    worth_reducing = settings.dynamics.steps and reducible(settings.dynamics)
    facts: dict[str, Any] = {"solver": settings.solver if worth_reducing else "literal"}
    if facts["solver"] == "fast":
        energy_error, movement_error = probe_errors(network, split, settings)
        facts |= {"energy_error": energy_error, "movement_error": movement_error}
        if energy_error > settings.energy_tolerance or movement_error > settings.movement_tolerance:
            facts["solver"] = "literal"
    probe = PROBES[facts["solver"]](network, settings.dynamics)
    columns = {"image": np.arange(count), "label": split.labels[:count]}
    for part, (images, labels) in input_batches(network, split, count, settings.scaling):
        report(part.start, count, facts["solver"])
        reading = probe(images, labels, Noise((settings.seed, part.start)))
        for name, tensor in _columns(
            _with_cross_entropy(reading) if settings.cross_entropy else reading
        ).items():
            values = tensor.cpu().numpy()
            if not part.start:
                columns[name] = np.empty(count, values.dtype)
            columns[name][part] = values
    for name, column in columns.items():
        if not np.isfinite(column).all():
            raise InputError(f"settling diverged: {name} is not finite")
    return columns, facts
