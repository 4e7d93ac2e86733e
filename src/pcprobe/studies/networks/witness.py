"""Miniatures of the jobs that run a network: the job's own node and settings, a narrow network, six images.

Float64 gives the tight comparison. Float32 takes other code, the compiled kernels, and is compared loosely,
since another processor may break a near-tie in pooling the other way.
"""

import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors.numpy import save_file

from pcprobe.network.architectures.papers import Papers
from pcprobe.network.checkpoints import epoch_prefix, initialised
from pcprobe.network.settings import ProbeSettings, RunSettings
from pcprobe.network.solvers import candidate
from pcprobe.pipeline.job import Work
from pcprobe.pipeline.resume import ResumeFile
from pcprobe.witness import Witness, numeric_columns, trial

Build = Callable[[Work], dict[str, Any]]
Arrays = dict[str, np.ndarray]

IMAGES, BATCH, CLASSES, SIDE = 6, 4, 3, 32
NARROW = Papers(channels=(8, 8), hidden=16)
ANY_ERROR = 1e300
"""As a solver's tolerance, this keeps the miniature on the solver that is being tried."""


@contextmanager
def _precision(dtype: torch.dtype) -> Iterator[None]:
    before = torch.get_default_dtype()
    torch.set_default_dtype(dtype)
    try:
        yield
    finally:
        torch.set_default_dtype(before)


def _images() -> Arrays:
    # NumPy promises that RandomState's stream, unlike Generator's, never changes.
    images = np.random.RandomState(0).randint(256, size=(IMAGES, SIDE, SIDE, 3)).astype(np.uint8)
    labels = np.arange(IMAGES) % CLASSES
    return {"train_images": images, "train_labels": labels, "test_images": images, "test_labels": labels}


def _run(build: Build, settings: dict[str, Any], dtype: torch.dtype, **inputs: Arrays) -> dict[str, Any]:
    with tempfile.TemporaryDirectory() as scratch, _precision(dtype):
        paths = {key: Path(scratch, key) for key in ("data", *inputs)}
        for key, arrays in (inputs | {"data": _images()}).items():
            save_file(arrays, paths[key])
        work = Work("checking the code", settings, paths, {"threads": 1, "device": "cpu"})
        work.resume = ResumeFile(Path(scratch), "miniature")
        return build(work)


def training_witness(build: Build, settings: dict[str, Any]) -> Witness:
    """Every tensor of the checkpoint, after every epoch and stage. An epoch has a short last batch."""
    run = RunSettings(**settings)
    small = run.model_dump(mode="json") | {"network": run.network.miniature().model_dump(mode="json")}
    small |= {"check_images": 2, "gradient_tolerance": ANY_ERROR}
    small["training"]["batch_size"] = BATCH
    if run.max_steps:
        small["max_steps"] = min(run.max_steps, 2 * run.training.epochs)

    def weights(dtype: torch.dtype, **changes: Any) -> Arrays:
        return _run(build, small | changes, dtype)["checkpoint"]

    # Noise is drawn in float32. And AdamW turns the rounding error of a summed energy into steps.
    tight = 1e-5 if run.dynamics.noise or run.dynamics.reduction == "sum" else 1e-7
    found = {"literal in float64": trial(weights(torch.float64, solver="literal"), tight, floor=0.1)}
    if candidate(run.solver, initialised(NARROW, CLASSES, 0), run.dynamics) == "fast":
        found["fast in float64"] = trial(weights(torch.float64), tight, floor=0.1)
        first, last = weights(torch.float32, max_steps=1), weights(torch.float32)
        learnt = {name: last[name] - first[name] for name in first}
        found["fast in float32"] = trial(learnt, 0.03, floor=10 * run.training.learning_rate)
    return found


def _checkpoint(reconstructs: bool, epochs: Sequence[int]) -> Arrays:
    """Made-up weights, so that a change to training is not taken for one to evaluation."""
    random, arrays = np.random.RandomState(1), {}
    shapes = {
        name: each.shape for name, each in initialised(NARROW, CLASSES, 0, reconstructs).tensors().items()
    }
    for prefix in ("", *map(epoch_prefix, epochs)):
        for name, shape in sorted(shapes.items()):
            values = random.normal(size=shape) / np.sqrt(shape[1:].numel())
            arrays[prefix + name] = (np.exp(values) if name.endswith("running_var") else values).astype("f4")
    return arrays


def _compared(table: Any) -> dict[str, Any]:
    """Margins are small differences of energies, so they are compared by themselves too."""
    energies = table.filter(regex=r"^energy_\d+$")
    return numeric_columns(table) | {"margins": np.diff(energies.to_numpy(float), axis=1)}


def evaluation_witness(
    build: Build, probes: list[dict[str, Any]], settings: Callable[..., dict], epochs: Sequence[int] = ()
) -> Witness:
    """Every column of the table. `settings(*probes)` gives the job's settings, with these probes in them."""
    parsed = [ProbeSettings(**probe) for probe in probes]
    checkpoint = _checkpoint(parsed[0].dynamics.reconstruct_image, epochs)

    def columns(solver: str, dtype: torch.dtype) -> Any:
        small = {"images": BATCH, "solver": solver, "check_images": 2}
        small |= {"energy_tolerance": ANY_ERROR, "movement_tolerance": ANY_ERROR}
        miniature = settings(*(probe | small for probe in probes))
        (table,) = _run(build, miniature, dtype, checkpoint=checkpoint).values()
        return _compared(table)

    # Some columns are stored in float32, whatever they were computed in.
    found = {"literal in float64": trial(columns("literal", torch.float64), 1e-5, floor=1e-9)}
    network = initialised(NARROW, CLASSES, 0)
    if any(
        each.dynamics.steps and candidate(each.solver, network, each.dynamics) == "fast" for each in parsed
    ):
        found["fast in float64"] = trial(columns("fast", torch.float64), 1e-5, floor=1e-9)
        found["fast in float32"] = trial(columns("fast", torch.float32), 2e-3, floor=1e-6)
    return found
