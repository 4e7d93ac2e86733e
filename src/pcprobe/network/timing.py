"""Try a condition for a moment, to see which solver it gets and what it costs."""

import time
from typing import Any

from pcprobe.data.batches import Split, epoch_batches
from pcprobe.network.evaluation import BATCH, evaluate
from pcprobe.network.settings import ProbeSettings
from pcprobe.network.training import Position, Trainer

SECONDS = 1
SHORT = 2
"""The settling steps of the literal probe's trial, whose cost is then scaled up."""


def training_cost(trainer: Trainer) -> dict[str, Any]:
    error = trainer.check()[0]
    began = time.perf_counter()
    trainer.check()
    checking, at, times = time.perf_counter() - began, Position(trainer.solver(error), error), []
    for batch in epoch_batches(trainer.split, trainer.run.training, 0, 0):
        began = time.perf_counter()
        trainer.step(batch, at)
        times.append(time.perf_counter() - began)
        if len(times) > 1 and sum(times) > SECONDS:
            break
    steps = sorted(times)[(len(times) - 1) // 2] * trainer.total
    return {"solver": at.solver, "seconds": steps + checking * (trainer.epochs + 1)}


def evaluation_cost(trainer: Trainer, split: Split, settings: ProbeSettings) -> dict[str, Any]:
    def trial(**changes: Any) -> tuple[str, float, float]:
        """The solver, the seconds before the first batch, and those that the batch took."""
        marks = [time.perf_counter()]
        changed = settings.model_copy(update=changes)
        facts = evaluate(trainer.network, split, changed, lambda *_: marks.append(time.perf_counter()))[1]
        return facts["solver"], marks[1] - marks[0], time.perf_counter() - marks[1]

    solver, checking, _ = trial(images=1)
    images, steps = min(BATCH, len(split.labels)), settings.dynamics.steps
    if solver != "literal":
        batch = trial(images=images)[2]
    else:
        short, long = (
            trial(images=images, solver=solver, dynamics=settings.dynamics.model_copy(update={"steps": n}))[2]
            for n in (1, 1 + SHORT)
        )
        batch = short + max(long - short, 0) * (steps - 1) / SHORT
    return {"solver": solver, "seconds": checking, "seconds_per_image": batch / images}
