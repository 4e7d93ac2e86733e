"""The training loop, for every condition and both solvers."""

import copy
import math
import time
from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from itertools import compress
from typing import Any

import numpy as np
import torch
from torch.optim.adamw import adamw

from pcprobe.data.batches import Split, epoch_batches, steps_per_epoch
from pcprobe.errors import InputError
from pcprobe.network.base import Network
from pcprobe.network.checkpoints import epoch_prefix, initialised
from pcprobe.network.noise import Noise
from pcprobe.network.objective import Losses
from pcprobe.network.settings import RunSettings
from pcprobe.network.solvers import SOLVERS, candidate
from pcprobe.pipeline.resume import ResumeFile

SAVE_SECONDS = 25
RESOLUTION = 1e-10
"""Below this share of the largest gradient, float64 has only rounding: BatchNorm cancels some biases."""


def gradients(
    solver: str, network: Network, batch: Split, run: RunSettings, noise: Noise, decoding: bool = False
) -> Losses:
    """While `decoding`, the encoder is frozen, and so are its BatchNorm statistics."""
    images, labels = network.inputs(batch, run.scaling)
    network.train(not decoding)
    if decoding:
        return SOLVERS[solver].decoder_gradients(network, images)
    return SOLVERS[solver].gradients(network, images, labels, run.dynamics, run.readout, noise)


def gradient_error(network: Network, batch: Split, run: RunSettings) -> float:
    """The largest relative L2 error of a `fast` gradient tensor, against `literal` in float64.

    Both get the same noise. A run with a decoder is checked in both of its stages.
    """
    errors = []
    for decoding in (False, True) if run.decoder else (False,):
        fast, literal = copy.deepcopy(network), copy.deepcopy(network).double()
        gradients("fast", fast, batch, run, Noise(replayed=True), decoding)
        gradients("literal", literal, batch, run, Noise(), decoding)
        pairs = zip(fast.parameters(), literal.parameters(), strict=True)
        slopes: list[Any] = [(ours.grad, exact.grad) for ours, exact in pairs if exact.grad is not None]
        floor = RESOLUTION * max(exact.norm() for _, exact in slopes)
        errors += [(ours - exact).norm() / max(exact.norm(), floor) for ours, exact in slopes]
    return torch.stack(errors).nan_to_num(1e300, 1e300).max().item()


@dataclass
class Position:
    """All of a run's state that is not a tensor."""

    solver: str
    error_before: float | None
    step: int = 0
    rejected_error: float | None = None
    sums: list[float] = field(default_factory=lambda: [0.0] * 4)
    """This epoch's image count, and its losses summed over images."""
    history: list[dict[str, Any]] = field(default_factory=list)


class Trainer:
    """An epoch by `fast` stands only if the check passes at both its ends; otherwise `literal` does it."""

    def __init__(
        self, name: str, run: RunSettings, split: Split, classes: int, device: torch.device | str = "cpu"
    ) -> None:
        self.name, self.run, self.split = name, run, split
        self.network = initialised(run.network, classes, run.seed, run.dynamics.reconstruct_image).to(device)
        if not self.network.like.is_cpu:
            self.split = Split(torch.as_tensor(split.images, device=device), split.labels)
        self.parameters: list[Any] = list(self.network.parameters())
        # AdamW's state is held here because torch.optim.AdamW takes over a second to import its compiler.
        self.means = list(map(torch.zeros_like, self.parameters))
        self.squares = list(map(torch.zeros_like, self.parameters))
        self.counts = [value.new_zeros(()) for value in self.parameters]
        self.per_epoch = steps_per_epoch(len(split.labels), run.training)
        self.epochs = run.training.epochs + (run.decoder.epochs if run.decoder else 0)
        self.total = run.max_steps or self.per_epoch * self.epochs
        self.kept = {
            epoch_prefix(epoch) + name: torch.zeros_like(value)
            for epoch in run.kept_epochs
            for name, value in self.network.tensors().items()
            if epoch * self.per_epoch < self.total
        }
        moments = enumerate(self.means + self.squares + self.counts)
        self.state = self.network.tensors() | self.kept | {f"adamw.{n}": value for n, value in moments}

    def train(self, resume: ResumeFile, report: Callable[[int, int, str], None]) -> list[dict[str, Any]]:
        """Train to the end, from `resume` if it holds a state. Returns a row per epoch."""
        if saved := resume.load():
            (now, start), at = saved[0], Position(**saved[1])
            self._restore(now)
        else:
            error = self.check()
            start, at = self._snapshot(), Position(self.solver(error), error)
        while at.step < self.total:
            epoch = len(at.history)
            first, last = epoch * self.per_epoch, min((epoch + 1) * self.per_epoch, self.total)
            saved_at = time.monotonic()
            for batch in epoch_batches(self.split, self.run.training, self.run.seed, epoch, at.step - first):
                report(at.step, self.total, at.solver)
                self.step(batch, at)
                if at.step == last:
                    break
                if time.monotonic() - saved_at > SAVE_SECONDS:
                    resume.save(self._snapshot(), start, asdict(at), self.total)
                    saved_at = time.monotonic()
            self._require_finite(all(value.isfinite().all() for value in self.parameters), "a weight", at)
            error = self.check()
            if at.solver == "fast" and self.solver(error) == "literal":
                self._restore(start)
                at = Position("literal", at.error_before, first, error, history=at.history)
            else:
                at = Position(self.solver(error), error, at.step, history=[*at.history, _row(at, error)])
                self._keep(len(at.history))
                start = self._snapshot()
            resume.save(start, start, asdict(at), self.total)
        return at.history

    def step(self, batch: Split, at: Position) -> None:
        run = self.run
        decoder = run.decoder if at.step >= self.per_epoch * run.training.epochs else None
        losses = gradients(at.solver, self.network, batch, run, Noise((run.seed, at.step)), bool(decoder))
        self._require_finite(math.isfinite(sum(losses)), "the loss", at)
        learning = [value.grad is not None for value in self.parameters]
        parameters, means, squares, counts = (
            list(compress(each, learning))
            for each in (self.parameters, self.means, self.squares, self.counts)
        )
        with torch.no_grad():
            adamw(
                params=parameters,
                grads=[value.grad for value in parameters if value.grad is not None],
                exp_avgs=means,
                exp_avg_sqs=squares,
                max_exp_avg_sqs=[],
                state_steps=counts,
                lr=(decoder or run.training).learning_rate,
                weight_decay=run.training.weight_decay,
                beta1=0.9,
                beta2=0.999,
                eps=1e-8,
                fused=True,
                amsgrad=False,
                maximize=False,
            )
        at.step += 1
        at.sums = [total + len(batch.labels) * new for total, new in zip(at.sums, (1, *losses), strict=True)]

    def _keep(self, epoch: int) -> None:
        for name, value in self.network.tensors().items():
            if (target := self.kept.get(epoch_prefix(epoch) + name)) is not None:
                target.copy_(value)

    def _require_finite(self, finite: bool, what: str, at: Position) -> None:
        if not finite:
            raise InputError(f"{self.name} diverged: {what} is not finite at step {at.step}")

    def check(self) -> float | None:
        """A pooling near-tie that float32 breaks the other way can fail one sample, so a second decides."""
        if candidate(self.run.solver, self.network, self.run.dynamics) == "literal":
            return None
        size = self.run.check_images
        for part in (slice(size), slice(-size, None)):
            error = gradient_error(self.network, self.split.take(part), self.run)
            if error <= self.run.gradient_tolerance:
                break
        return error

    def solver(self, error: float | None) -> str:
        return "fast" if error is not None and error <= self.run.gradient_tolerance else "literal"

    def _snapshot(self) -> dict[str, np.ndarray]:
        return {name: value.cpu().numpy().copy() for name, value in self.state.items()}

    def _restore(self, snapshot: dict[str, np.ndarray]) -> None:
        for name, value in self.state.items():
            value.copy_(torch.from_numpy(snapshot[name]))


def _row(at: Position, error_after: float | None) -> dict[str, Any]:
    count, *sums = at.sums
    losses = {f"{name}_loss": total / count for name, total in zip(Losses._fields, sums, strict=True)}
    return {
        "epoch": len(at.history) + 1,
        "step": at.step,
        "loss": sum(losses.values()),
        **losses,
        "solver": at.solver,
        "solver_error_before": at.error_before,
        "solver_error_after": error_after,
        "solver_error_rejected": at.rejected_error,
    }
