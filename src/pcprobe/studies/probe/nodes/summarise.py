"""A row per main run, on the registered images."""

from typing import Any

import numpy as np
import pandas as pd

from pcprobe.analysis.readouts import scores
from pcprobe.analysis.scores import score_columns
from pcprobe.analysis.settings import Score
from pcprobe.confidence.readouts import READOUTS
from pcprobe.confidence.readouts.base import condition_outputs
from pcprobe.pipeline.job import Work
from pcprobe.studies.probe.nodes._runs import evaluated_readouts


def movement_scores(movement: pd.DataFrame, clamp: str | None) -> dict[str, Any]:
    """Each layer's mean movement, and the largest layer's under each clamp. NaN where none was measured."""
    layers = movement.drop(columns="image").astype(float).mean()
    largest = {f"movement_{name}": layers.filter(like=name).max() for name in ("label", "prediction")}
    as_run = largest.get(f"movement_{clamp}", np.nan)
    return {"movement": as_run, **largest, **layers, "movement_images": len(movement) if len(layers) else 0}


def test_accuracies(readouts: pd.DataFrame) -> dict[str, float]:
    """On every evaluated image, whether or not its scores were kept."""
    correct = readouts.reindex(columns=["softmax_correct", "probe_correct"]).astype(float).mean()
    return {
        "softmax_test_accuracy": correct["softmax_correct"],
        "probe_test_accuracy": correct["probe_correct"],
    }


def build(work: Work) -> dict[str, Any]:
    """Every readout gets its AUROC₂. `scores` lists what else the hypotheses need."""
    settings, rows = work.settings, {}
    wanted = [Score(name, "auroc2") for name in READOUTS] + [
        Score(**each) for each in settings.get("scores", ())
    ]
    for condition in dict.fromkeys(run["condition"] for run in settings["runs"]):
        runs = [run for run in settings["runs"] if run["condition"] == condition]
        tables = [evaluated_readouts(work, run) for run in runs]
        for run, outputs in zip(runs, condition_outputs(tables, settings["images"]), strict=True):
            movement = work.table(f"{run['name']}/movement").head(settings["images"])
            row = {
                "condition": condition,
                "seed": run["seed"],
                **scores(outputs.table.head(settings["images"])),
            }
            row |= movement_scores(movement, settings["clamps"].get(condition))
            if tested := settings.get("tested_images"):
                row |= test_accuracies(work.table(f"{run['name']}/readouts").head(tested))
            rows[run["name"]] = row | score_columns(outputs, wanted)
    return {"summary": pd.DataFrame([rows[run["name"]] for run in settings["runs"]])}
