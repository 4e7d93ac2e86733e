"""The section that shows every run: its scores, where it ran, and how it learned."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from pcprobe.confidence.readouts.base import numbered_columns
from pcprobe.report.document import Block, Cell, Download, Figure, Number, Sample, Section, Table
from pcprobe.report.measures import MEASURES, cell, measured

Run = Mapping[str, Any]
SCORES = ("softmax_accuracy", "probe_accuracy", "softmax_auroc2", "probe_auroc2", "delta", "delta_as_written")
LEARNING = ("loss", "energy_loss", "alignment_loss", "readout_loss", "validation_accuracy")
MOST_UNFOLDED = 60
EVENTS = {
    "imported": "imported",
    "unchecked": "unchecked",
    "unrecorded": "not in the ledger",
    "before_registration": "made before the plan",
}
DISTANCES = {"relative_movement": ("Relative movement", ".2e"), "gradient_cosine": ("Cosine", ".4f")}


def group_of(run: Run) -> str:
    """Its condition, and for a run of the calibration sweep its α too."""
    return f"{run['condition']}, α = {run['alpha']:g}" if run["alpha"] else run["condition"]


def histories(runs: Sequence[Run], tables: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    """Every epoch of every run that has a history, from the tables `<run>/history`."""
    parts = [
        tables[key].assign(run=run["name"], group=group_of(run), seed=run["seed"])
        for run in runs
        if (key := f"{run['name']}/history") in tables
    ]
    return pd.concat(parts, ignore_index=True) if parts else pd.DataFrame(columns=["run", "group", "epoch"])


def by_run(groups: Mapping[str, Sequence[str]]) -> dict[str, str]:
    """From the runs on each device, say, to the device of each run."""
    return {run: key for key, runs in groups.items() for run in runs}


def records(history: Mapping[str, Any]) -> dict[str, str]:
    """What the ledger says of each run to which more has happened than being made once."""
    events: dict[str, list[str]] = defaultdict(list)
    for key, words in EVENTS.items():
        for run in history[key]:
            events[run].append(words)
    for rerun in history["reruns"]:
        outcome = "another result" if rerun["weights_changed"] else "the same result"
        events[rerun["run"]].append(f"rerun, with {outcome}")
    return {run: "; ".join(words) for run, words in events.items()}


def _names(run: Run) -> list[Cell]:
    return [group_of(run), Number(run["seed"], "d")]


def _scores(runs: Sequence[Run], scores: Mapping[str, Run]) -> Table:
    names = measured(pd.DataFrame(scores.values()), ["softmax_test_accuracy", "probe_test_accuracy", *SCORES])
    rows = [[*_names(run), *(cell(scores[run["name"]], name) for name in names)] for run in runs]
    header = ["Condition", "Seed", *(MEASURES[name][0] for name in names)]
    return Table("runs", "Each run's scores", header, rows, labels=2, folded=len(rows) > MOST_UNFOLDED)


def _training(runs: Sequence[Run], epochs: pd.DataFrame, history: Mapping[str, Any]) -> Table:
    names, events = measured(epochs, ("loss", "validation_accuracy")), records(history)
    devices, solvers = by_run(history["devices"]), by_run(history["solvers"])
    last = epochs.drop_duplicates("run", keep="last").set_index("run").to_dict("index")
    rows = []
    for run in runs:
        end = last.get(run["name"], {})
        numbers = [Number(end.get("epoch"), ".0f", missing="")]
        numbers += [Number(end.get(name), MEASURES[name][1], missing="") for name in names]
        words = [
            devices.get(run["name"], ""),
            solvers.get(run["name"], ""),
            events.get(run["name"], "made once"),
        ]
        rows.append([*_names(run), *numbers, *words])
    header = ["Condition", "Seed", "Epochs", *(f"Last {MEASURES[name][0].lower()}" for name in names)]
    header += ["Device", "Solver", "Record"]
    return Table("training", "Each run's training", header, rows, labels=2, folded=len(rows) > MOST_UNFOLDED)


def _distance(epochs: pd.DataFrame) -> Table:
    """It has no rows if no history has these columns."""
    rows: list[list[Cell]] = []
    last = epochs.drop_duplicates("run", keep="last")
    layers = range(1, max(len(numbered_columns(last, name)) for name in DISTANCES) + 1)
    for group, runs in last.groupby("group", sort=False):
        for name, (heading, form) in DISTANCES.items():
            means = runs.reindex(columns=[f"{name}_{n}" for n in layers]).astype(float).mean(skipna=False)
            if means.notna().any():
                rows.append([str(group), heading, *(Number(mean, form, missing="") for mean in means)])
    note = (
        "After the last epoch, as means over seeds: each layer's ‖z* − h‖ / ‖h‖, and the cosine between its "
        "gradient and backpropagation's. No movement and a cosine of 1 are backpropagation itself."
    )
    header = ["Condition", "Measure", *(f"Layer {n}" for n in layers)]
    return Table("distance", "How far training is from backpropagation", header, rows, note, labels=2)


def _every_epoch(epochs: pd.DataFrame) -> Download:
    names = measured(epochs, LEARNING)
    rows = [
        [
            row["group"],
            Number(row["seed"], "d"),
            Number(row["epoch"], "d"),
            *(Number(row[name], missing="") for name in names),
        ]
        for row in epochs.to_dict("records")
    ]
    header = ["Condition", "Seed", "Epoch", *(MEASURES[name][0] for name in names)]
    return Download(Table("epochs", "Every epoch of every run", header, rows))


def runs_section(about: Mapping[str, Any], scores: Mapping[str, Run], epochs: pd.DataFrame) -> Section:
    """`scores` has a row for each of `about["runs"]` by its name, and `epochs` is what `histories` gives."""
    runs = about["runs"]
    blocks: list[Block] = [_scores(runs, scores), _training(runs, epochs, about["history"])]
    if len(about["history"]["imported"]) < len(runs):
        blocks.insert(0, Sample("The first training images of each class, as the network gets them."))
    if (distance := _distance(epochs)).rows:
        blocks.append(distance)
    if len(epochs):
        caption = (
            "Learning curves, with a line for each seed. Conditions minimise different losses, so compare "
            "the shapes of their curves and not the heights."
        )
        blocks += [Figure("learning_curves", caption), _every_epoch(epochs)]
    return Section("runs", "Every run", blocks)
