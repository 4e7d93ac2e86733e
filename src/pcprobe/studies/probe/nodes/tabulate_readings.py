"""Every readout's score on each test set, and at each point of the grid. A row per run and reading."""

from typing import Any

import pandas as pd

from pcprobe.analysis.readings import reading_outputs
from pcprobe.analysis.scores import score_columns
from pcprobe.analysis.settings import Score
from pcprobe.analysis.tabulate import labelled
from pcprobe.confidence.readouts import READOUTS
from pcprobe.confidence.readouts.base import Outputs
from pcprobe.pipeline.job import Work


def _scores(outputs: Outputs) -> dict[str, Any]:
    unfamiliar = "unfamiliar" in outputs.table
    row: dict[str, Any] = {"images": outputs.registered, "unfamiliar": unfamiliar}
    if not unfamiliar:
        correct = outputs.table[: outputs.registered].reindex(columns=["softmax_correct", "probe_correct"])
        row["softmax_accuracy"], row["probe_accuracy"] = correct.astype(float).mean()
    metric = "unfamiliar_auroc" if unfamiliar else "auroc2"
    return row | score_columns(outputs, [Score(name, metric) for name in READOUTS])


def build(work: Work) -> dict[str, Any]:
    settings, rows = work.settings, []
    for condition, readings in sorted(settings["readings"].items()):
        runs = [run for run in settings["runs"] if run["condition"] == condition]
        tables = [work.table(f"{run['name']}/readouts") for run in runs]
        for reading in readings:
            found = reading_outputs(
                tables, settings["images"], settings["evaluated_images"], reading["reading"]
            )
            about = {key: reading[key] for key in ("reading", "test_set", "epoch", "steps", "noise")}
            for run, outputs in zip(runs, found, strict=True):
                rows.append({"condition": condition, "seed": run["seed"]} | about | _scores(outputs))
    return {"readings": labelled(pd.DataFrame(rows), settings)}
