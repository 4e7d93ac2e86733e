"""Evaluate a network on test images: both readouts, as the columns of a per-image table."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd
import torch

from pcprobe.data.batches import Split
from pcprobe.errors import InputError
from pcprobe.network.base import Network
from pcprobe.network.checks import probe_errors
from pcprobe.network.energy import Parts
from pcprobe.network.noise import Noise
from pcprobe.network.probe import Reading
from pcprobe.network.settings import Dynamics, ProbeSettings, RunSettings
from pcprobe.network.solvers import SOLVERS, candidate

BATCH = 128
Columns = dict[str, torch.Tensor]
Report = Callable[[int, int, str], None]


def input_batches(network: Network, split: Split, settings: ProbeSettings) -> Iterator[tuple[slice, Any]]:
    """The images to evaluate and their labels, a batch at a time, each with its place among them."""
    count = settings.images or len(split.labels)
    for first in range(0, count, BATCH):
        part = slice(first, min(first + BATCH, count))
        yield part, network.inputs(split.take(part), settings.scaling)


def _with_cross_entropy(reading: Reading) -> Reading:
    surprise = -reading.logits.double().log_softmax(1)
    parts = Parts(reading.settled.generative, reading.settled.discriminative + surprise)
    return reading._replace(settled=parts, unsettled=reading.unsettled + surprise)


def by_class_columns(matrices: Columns) -> Columns:
    """Each (image, class) matrix as the columns `<name>_0`, `<name>_1`, …"""
    return {f"{name}_{k}": column for name, values in matrices.items() for k, column in enumerate(values.T)}


def probe_columns(reading: Reading) -> Columns:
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


def table_of(batches: list[Columns], split: Split) -> pd.DataFrame:
    """A row per image, from the columns of each batch."""
    columns = {name: torch.cat([each[name] for each in batches]).cpu().numpy() for name in batches[0]}
    count = len(columns["logit_0"])
    return pd.DataFrame({"image": np.arange(count), "label": split.labels[:count]} | columns)


def solver_check(
    solver: str, network: Network, split: Split, settings: ProbeSettings
) -> tuple[bool, dict[str, float]]:
    """Whether the solver follows `literal` closely enough, and its errors."""
    energy_error, movement_error = probe_errors(solver, network, split, settings)
    passes = energy_error <= settings.energy_tolerance and movement_error <= settings.movement_tolerance
    return passes, {"energy_error": energy_error, "movement_error": movement_error}


def _chosen_solver(
    network: Network, split: Split, settings: ProbeSettings, steps: Sequence[int]
) -> dict[str, Any]:
    """The solver that passes its check at every one of `steps`, with the errors that decided it."""
    dynamics = settings.dynamics
    errors: dict[str, float] = {}
    solver = candidate(settings.solver, network, dynamics) if dynamics.steps else "literal"
    for count in sorted(filter(None, steps)) if solver != "literal" else ():
        stopped = settings.model_copy(update={"dynamics": dynamics.model_copy(update={"steps": count})})
        passes, errors = solver_check(solver, network, split, stopped)
        if not passes:
            return {"solver": "literal"} | errors
    return {"solver": solver} | errors


def _require_fit(network: Network, split: Split, settings: ProbeSettings) -> None:
    if (settings.images or 0) > len(split.labels):
        raise InputError(f"{settings.images} images were asked for, but the test set has {len(split.labels)}")
    if split.labels.max() >= network.classes:
        raise InputError(f"the network has {network.classes} classes, the data {split.labels.max() + 1}")
    if settings.dynamics.reconstruct_image and network.down[0] is None:
        raise InputError("this condition reconstructs the image, but the checkpoint has no map for that")


def _require_finite(table: pd.DataFrame, dynamics: Dynamics) -> None:
    computed = table if dynamics.has_logits else table.filter(regex="^(?!logit)")
    for name in computed.columns[~np.isfinite(computed).all()]:
        raise InputError(f"settling diverged: {name} is not finite")


@torch.no_grad()
def evaluate_at(
    network: Network,
    split: Split,
    settings: ProbeSettings,
    steps: Sequence[int],
    *,
    report: Report,
    columns: Callable[[Reading], Columns] = probe_columns,
    measure: Callable[[torch.Tensor, Reading], Columns] | None = None,
) -> tuple[list[pd.DataFrame], dict[str, Any]]:
    """A table after each of `steps`, from one settling; and which solver made them, with its errors.

    The first table also has what `measure` makes of each batch's images and reading.
    """
    _require_fit(network, split, settings)
    facts = _chosen_solver(network.eval(), split, settings, steps)
    probe = SOLVERS[facts["solver"]].probe(network, settings.dynamics)
    batches: list[list[Columns]] = []
    for part, (images, labels) in input_batches(network, split, settings):
        report(part.start, settings.images or len(split.labels), facts["solver"])
        readings = probe.at_steps(images, labels, Noise((settings.seed, part.start)), steps)
        if settings.cross_entropy:
            readings = list(map(_with_cross_entropy, readings))
        batches.append(list(map(columns, readings)))
        if measure:
            batches[-1][0] |= measure(images, readings[0])
    tables = [table_of(list(each), split) for each in zip(*batches, strict=True)]
    for table in tables:
        _require_finite(table, settings.dynamics)
    return [table.assign(solver=facts["solver"]) for table in tables], facts


def evaluate(
    network: Network,
    split: Split,
    settings: ProbeSettings,
    report: Report,
    columns: Callable[[Reading], Columns] = probe_columns,
) -> tuple[pd.DataFrame, dict[str, Any]]:
    """The table, and which solver made it with the errors that decided it."""
    steps = [settings.dynamics.steps]
    (table,), facts = evaluate_at(network, split, settings, steps, report=report, columns=columns)
    return table, facts


@torch.no_grad()
def accuracy(network: Network, split: Split, run: RunSettings, solver: str) -> float:
    """Of the logits or, for a rule that has none, of the probe with the settling of training."""
    network.eval()
    probe = None if run.dynamics.has_logits else SOLVERS[solver].probe(network, run.dynamics)
    right = 0
    for first in range(0, len(split.labels), BATCH):
        images, labels = network.inputs(split.take(slice(first, first + BATCH)), run.scaling)
        scores = (
            -probe(images, labels, Noise((run.seed, first))).settled.total
            if probe
            else network.sweep(images)[1]
        )
        right += int((scores.argmax(1) == labels).sum())
    return right / len(split.labels)
