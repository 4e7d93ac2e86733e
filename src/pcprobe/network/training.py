"""The training loop, for every condition and solver."""

import math
import time
from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from itertools import count
from typing import Any

import numpy as np
import torch
from torch.optim.adamw import adamw

from pcprobe.data.batches import Split, epoch_batches, hold_out, pixel_statistics
from pcprobe.errors import InputError
from pcprobe.network.checkpoints import epoch_prefix, initialised, task_of
from pcprobe.network.checks import Comparison, gradients
from pcprobe.network.evaluation import accuracy
from pcprobe.network.noise import Noise
from pcprobe.network.objective import Lesson, Losses
from pcprobe.network.settings import RunSettings
from pcprobe.network.solvers import candidate
from pcprobe.pipeline.resume import ResumeFile

SAVE_SECONDS = 25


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
    """An epoch by a quick solver stands only if the check passes at both its ends; else `literal` does it.

    A witness is not `checked`: it is a record of what the quick solver does, right or wrong.
    """

    def __init__(
        self,
        name: str,
        run: RunSettings,
        split: Split,
        classes: int,
        device: torch.device | str = "cpu",
        checked: bool = True,
    ) -> None:
        self.name, self.run, self.validation, self.checked = name, run, None, checked
        if run.training.validation_images:
            split, self.validation = hold_out(split, run.training.validation_images)
        self.split, self.network = (
            split,
            initialised(run.network, task_of(run, split.shape, classes), run.seed),
        )
        if run.scaling == "own":
            self.network.standardise(torch.from_numpy(pixel_statistics(split.images)).to(self.network.like))
        self.candidate = candidate(run.solver, self.network.to(device), run.dynamics)
        if not self.network.like.is_cpu:
            self.split = Split(torch.as_tensor(split.images, device=device), split.labels)
        self.parameters: list[Any] = list(self.network.parameters())
        # AdamW's state is held here because torch.optim.AdamW takes over a second to import its compiler.
        self.means = list(map(torch.zeros_like, self.parameters))
        self.squares = list(map(torch.zeros_like, self.parameters))
        self.counts = [value.new_zeros(()) for value in self.parameters]
        self.per_epoch = self._steps_per_epoch()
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

    def _steps_per_epoch(self) -> int:
        images, training = len(self.split.labels), self.run.training
        whole, rest = divmod(images, training.batch_size)
        if training.drop_last and not whole:
            raise InputError(f"training.drop_last: {images} images do not fill one batch")
        short = rest and not training.drop_last
        dense_norms = any(isinstance(norm, torch.nn.BatchNorm1d) for norm in self.network.norms)
        if dense_norms and (rest if short else training.batch_size) == 1:
            raise InputError(
                "BatchNorm cannot train on a batch of one image; change batch_size, or set drop_last"
            )
        return whole + 1 if short else whole

    def train(self, resume: ResumeFile, report: Callable[[int, int, str], None]) -> list[dict[str, Any]]:
        """Train to the end, from `resume` if it holds a state. Returns a row per epoch."""
        if saved := resume.load():
            (now, start), at = saved[0], Position(**saved[1])
            self._restore(now)
        else:
            error = self.check()[0]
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
            error, distance = self.check(epoch)
            if at.solver != "literal" and self.solver(error) == "literal":
                self._restore(start)
                at = Position("literal", at.error_before, first, error, history=at.history)
            else:
                row = _row(at, error) | distance()
                if self.validation:
                    row["validation_accuracy"] = accuracy(self.network, self.validation, self.run, at.solver)
                at = Position(self.solver(error), error, at.step, history=[*at.history, row])
                self._keep(len(at.history))
                start = self._snapshot()
            resume.save(start, start, asdict(at), self.total)
        return at.history

    def step(self, batch: Split, at: Position) -> None:
        run, updates = self.run, count()
        main_steps = self.per_epoch * run.training.epochs
        decoder = run.decoder if at.step >= main_steps else None

        def update() -> None:
            rate = (decoder or run.training).learning_rate
            if run.training.schedule and not decoder:
                # Only incremental PC updates more than once, and then at each settling step.
                within = next(updates) / max(run.dynamics.steps, 1)
                rate *= run.training.schedule.multiple((at.step + within) / main_steps)
            self._update(rate)

        lesson = Lesson(
            run.readout, Noise((run.seed, at.step)), self._beta(at.step // self.per_epoch), update
        )
        losses = gradients(at.solver, self.network, batch, run, lesson, decoding=bool(decoder))
        self._require_finite(math.isfinite(sum(losses)), "the loss", at)
        update()
        at.step += 1
        at.sums = [total + len(batch.labels) * new for total, new in zip(at.sums, (1, *losses), strict=True)]

    def _beta(self, epoch: int) -> float:
        return self.run.dynamics.nudging.after(epoch) if self.run.dynamics.nudging else 1

    @torch.no_grad()
    def _update(self, rate: float) -> None:
        learning = [n for n, value in enumerate(self.parameters) if value.grad is not None]
        adamw(
            params=[self.parameters[n] for n in learning],
            grads=[self.parameters[n].grad for n in learning],
            exp_avgs=[self.means[n] for n in learning],
            exp_avg_sqs=[self.squares[n] for n in learning],
            max_exp_avg_sqs=[],
            state_steps=[self.counts[n] for n in learning],
            lr=rate,
            weight_decay=self.run.training.weight_decay,
            beta1=0.9,
            beta2=0.999,
            eps=1e-8,
            fused=True,
            amsgrad=False,
            maximize=False,
        )

    def _keep(self, epoch: int) -> None:
        for name, value in self.network.tensors().items():
            if (target := self.kept.get(epoch_prefix(epoch) + name)) is not None:
                target.copy_(value)

    def _require_finite(self, finite: bool, what: str, at: Position) -> None:
        if not finite:
            raise InputError(f"{self.name} diverged: {what} is not finite at step {at.step}")

    def check(self, epoch: int = 0) -> tuple[float | None, Callable[[], dict[str, float | None]]]:
        """The quick solver's error, and a way to measure the distance from backpropagation.

        A near-tie in pooling can fail a sample, so the check fails only if three samples do.
        """
        if not self.checked:
            return 0.0, dict
        size = self.run.check_images
        middle = max(len(self.split.labels) - size, 0) // 2
        for part in (slice(size), slice(-size, None), slice(middle, middle + size)):
            comparison = Comparison(
                self.candidate, self.network, self.split.take(part), self.run, self._beta(epoch)
            )
            error = None if self.candidate == "literal" else comparison.gradient_error()
            if error is None or error <= self.run.gradient_tolerance:
                break
        return error, comparison.distance

    def solver(self, error: float | None) -> str:
        return self.candidate if error is not None and error <= self.run.gradient_tolerance else "literal"

    def _snapshot(self) -> dict[str, np.ndarray]:
        return {name: value.cpu().numpy().copy() for name, value in self.state.items()}

    def _restore(self, snapshot: dict[str, np.ndarray]) -> None:
        for name, value in self.state.items():
            value.copy_(torch.from_numpy(snapshot[name]))


def _row(at: Position, error_after: float | None) -> dict[str, Any]:
    images, *sums = at.sums
    losses = {f"{name}_loss": total / images for name, total in zip(Losses._fields, sums, strict=True)}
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
