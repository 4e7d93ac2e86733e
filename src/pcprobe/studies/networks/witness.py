"""Miniatures of the jobs that run a network: the job's own node and settings, a narrow network, six images.

Float64 gives the tight comparison. Float32 takes other code, the compiled kernels, and is compared loosely,
since another processor may break a near-tie in pooling the other way.
"""

import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors.numpy import save_file

from pcprobe.data.batches import Split
from pcprobe.errors import InputError
from pcprobe.network.architectures import Architecture
from pcprobe.network.architectures.kind import Task
from pcprobe.network.architectures.papers import Papers
from pcprobe.network.base import Network
from pcprobe.network.checkpoints import RGB, epoch_prefix, initialised, task_of
from pcprobe.network.checks import gradients
from pcprobe.network.noise import Noise
from pcprobe.network.objective import Lesson
from pcprobe.network.settings import ProbeSettings, RunSettings
from pcprobe.network.solvers import candidate
from pcprobe.pipeline.job import Work
from pcprobe.pipeline.resume import ResumeFile
from pcprobe.witness import Witness, numeric_columns, trial

Build = Callable[[Work], dict[str, Any]]
Arrays = dict[str, np.ndarray]

IMAGES, BATCH, CLASSES = 6, 4, 3
USUAL_TASKS = [(RGB, 10), ((1, 28, 28), 10), ((1, 8, 8), 10), (RGB, 100)]
FEW_EPOCHS = 3
"""All but the papers' conditions are cut to so many, since a user's network cannot be made narrow."""
NARROW = Papers(channels=(8, 8), hidden=16)
WIDE = 64
"""Wide layers have their own compiled convolutions. One step keeps a network's channels, up to so many."""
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


def _images(task: Task) -> Arrays:
    channels, rows, columns = task.shape
    # NumPy promises that RandomState's stream, unlike Generator's, never changes.
    images = np.random.RandomState(0).randint(256, size=(IMAGES, rows, columns, channels)).astype(np.uint8)
    labels = np.arange(IMAGES) % CLASSES
    labels[labels == CLASSES - 1] = task.classes - 1
    return {"train_images": images, "train_labels": labels, "test_images": images, "test_labels": labels}


def _run(build: Build, settings: dict[str, Any], task: Task, dtype: torch.dtype, **inputs: Arrays) -> Any:
    with tempfile.TemporaryDirectory() as scratch, _precision(dtype):
        paths = {key: Path(scratch, key) for key in ("data", *inputs)}
        for key, arrays in (inputs | {"data": _images(task)}).items():
            save_file(arrays, paths[key])
        work = Work("checking the code", settings, paths, {"threads": 1, "device": "cpu", "witness": True})
        work.resume = ResumeFile(Path(scratch), "miniature")
        return build(work)


def _miniature(architecture: Architecture, settings: RunSettings | ProbeSettings) -> tuple[Network, Task]:
    """A user's network may suit only one size of image, so it is tried on those of the public data sets."""
    *others, last = USUAL_TASKS if architecture.code_files else [(RGB, CLASSES)]
    for shape, classes in others:
        with suppress(InputError):
            task = task_of(settings, shape, classes)
            return initialised(architecture, task, 0), task
    task = task_of(settings, *last)
    return initialised(architecture, task, 0), task


def training_witness(build: Build, settings: dict[str, Any]) -> Witness:
    """Every tensor of the checkpoint, after every epoch and stage. An epoch has a short last batch."""
    run = RunSettings(**settings)
    small = run.model_dump(mode="json") | {"network": run.network.miniature().model_dump(mode="json")}
    small["training"]["batch_size"] = BATCH
    if run.training.validation_images:
        small["training"] |= {"validation_images": 1, "batch_size": BATCH - 1}
    if run.dynamics.rule != "papers" or not isinstance(run.network, Papers):
        small["training"]["epochs"] = min(run.training.epochs, FEW_EPOCHS)
    if run.max_steps:
        small["max_steps"] = min(run.max_steps, 2 * small["training"]["epochs"])
    network, task = _miniature(run.network.miniature(), run)

    def weights(dtype: torch.dtype, **changes: Any) -> Arrays:
        return _run(build, small | changes, task, dtype)["checkpoint"]

    # Noise is drawn in float32. And AdamW turns the rounding error of a summed energy into steps.
    tight = 1e-5 if run.dynamics.noise or run.dynamics.reduction == "sum" else 1e-7
    found = {"literal in float64": trial(weights(torch.float64, solver="literal"), tight, floor=0.1)}
    solver = candidate(run.solver, network, run.dynamics)
    if solver == "fast":
        found["fast in float64"] = trial(weights(torch.float64), tight, floor=0.1)
    if solver != "literal":
        first, last = weights(torch.float32, max_steps=1), weights(torch.float32)
        learnt = {name: last[name] - first[name] for name in first}
        found[f"{solver} in float32"] = trial(learnt, 0.03, floor=10 * run.training.learning_rate)
        if isinstance(run.network, Papers):
            wide = Papers(
                channels=tuple(min(width, WIDE) for width in run.network.channels), hidden=NARROW.hidden
            )
            slopes = _gradients(initialised(wide, task, 0), run, solver, task)
            found[f"{solver} in float32, wide"] = trial(slopes, 0.03, floor=1e-12)
    return found


def _gradients(network: Network, run: RunSettings, solver: str, task: Task) -> Arrays:
    """Of one step."""
    arrays, lesson = _images(task), Lesson(run.readout, Noise((run.seed,)))
    batch = Split(arrays["train_images"], arrays["train_labels"])
    gradients(solver, network, batch, run.model_copy(update={"scaling": "symmetric"}), lesson)
    return {name: value.grad.numpy() for name, value in network.named_parameters() if value.grad is not None}


def _checkpoint(network: Network, epochs: Sequence[int]) -> Arrays:
    """Made-up weights, so that a change to training is not taken for one to evaluation."""
    random, arrays = np.random.RandomState(1), {}
    made_up = {name for name, _ in network.named_parameters()}
    for prefix in ("", *map(epoch_prefix, epochs)):
        for name, tensor in sorted(network.tensors().items()):
            arrays[prefix + name] = tensor.numpy().copy()
            if name in made_up or name.endswith(("running_mean", "running_var")):
                values = random.normal(size=tensor.shape) / np.sqrt(tensor.shape[1:].numel())
                arrays[prefix + name] = np.array(
                    np.exp(values) if name.endswith("running_var") else values, "f4"
                )
    return arrays


def _compared(table: Any) -> dict[str, Any]:
    """Margins are small differences of energies, so they are compared by themselves too."""
    energies = table.filter(regex=r"^energy_\d+$")
    return numeric_columns(table) | {"margins": np.diff(energies.to_numpy(float), axis=1)}


def evaluation_witness(
    build: Build,
    probes: list[dict[str, Any]],
    settings: Callable[..., dict],
    epochs: Sequence[int] = (),
    test_sets: Sequence[str] = (),
) -> Witness:
    """Every column of the table. `settings(*probes)` gives the job's settings, with these probes in them."""
    parsed = [ProbeSettings(**probe) for probe in probes]
    architecture = parsed[0].network.miniature() if parsed[0].network else None
    network, task = _miniature(architecture or NARROW, parsed[0])
    if parsed[0].scaling == "own":
        network.standardise(torch.tensor([[0.4], [0.3]]).repeat(1, task.shape[0]))
    inputs = {"checkpoint": _checkpoint(network.eval(), epochs)}
    if test_sets:
        made_up = _images(task)
        parts = {"images": 255 - made_up["test_images"][:2], "labels": made_up["test_labels"][:2]}
        inputs["test_sets"] = {f"{name}/{key}": value for name in test_sets for key, value in parts.items()}

    def columns(solver: str, dtype: torch.dtype) -> Any:
        small: dict[str, Any] = {"images": BATCH, "solver": solver, "check_images": 2}
        small |= {"energy_tolerance": ANY_ERROR, "movement_tolerance": ANY_ERROR}
        small["network"] = architecture.model_dump(mode="json") if architecture else None
        miniature = settings(*(probe | small for probe in probes))
        (table,) = _run(build, miniature, task, dtype, **inputs).values()
        return _compared(table)

    # Some columns are stored in float32, whatever they were computed in.
    found = {"literal in float64": trial(columns("literal", torch.float64), 1e-5, floor=1e-9)}
    solvers = {candidate(each.solver, network, each.dynamics) for each in parsed if each.dynamics.steps}
    if "fast" in solvers:
        found["fast in float64"] = trial(columns("fast", torch.float64), 1e-5, floor=1e-9)
    for solver in sorted(solvers - {"literal"}):
        found[f"{solver} in float32"] = trial(columns("fast", torch.float32), 2e-3, floor=1e-6)
    return found
