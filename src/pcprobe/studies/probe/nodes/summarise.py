"""A row per main run, on the registered images."""

from typing import Any

import numpy as np
import pandas as pd

from pcprobe.analysis.readings import reading_of
from pcprobe.analysis.readouts import scores
from pcprobe.analysis.scores import condition_scores
from pcprobe.analysis.settings import Score
from pcprobe.confidence.readouts import READOUTS
from pcprobe.confidence.readouts.base import by_class
from pcprobe.pipeline.job import Work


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


def training_scores(history: pd.DataFrame) -> dict[str, float]:
    """After the last epoch: the lesser movement of the top two hidden layers, and the least cosine."""
    last = history.tail(1)
    movement, cosines = by_class(last, "relative_movement")[0], by_class(last, "gradient_cosine")[0, :-1]
    return {
        "upper_movement": movement[-2:].min(),
        "gradient_cosine": pd.Series(cosines, dtype=float).min(),  # A layer that no error reaches has none.
    }


def build(work: Work) -> dict[str, Any]:
    """Every readout gets its AUROC₂. `scores` lists what else the hypotheses need."""
    settings, rows = work.settings, {}
    registered, evaluated = settings["images"], settings.get("evaluated_images")
    wanted = [Score(name, "auroc2") for name in READOUTS]
    wanted += [Score(**each) for each in settings.get("scores", ())]
    for condition in dict.fromkeys(run["condition"] for run in settings["runs"]):
        runs = [run for run in settings["runs"] if run["condition"] == condition]
        tables = [work.table(f"{run['name']}/readouts") for run in runs]
        columns = condition_scores(tables, wanted, registered, evaluated)
        for run, table, scored in zip(runs, map(reading_of, tables), columns, strict=True):
            row = {"condition": condition, "seed": run["seed"], **scores(table[:evaluated].head(registered))}
            movement = work.table(f"{run['name']}/movement").head(registered)
            row |= movement_scores(movement, settings["clamps"].get(condition))
            if tested := settings.get("tested_images"):
                row |= test_accuracies(table.head(tested))
            if (history := f"{run['name']}/history") in work.inputs:
                row |= training_scores(work.table(history))
            rows[run["name"]] = row | scored
    return {"summary": pd.DataFrame([rows[run["name"]] for run in settings["runs"]])}
