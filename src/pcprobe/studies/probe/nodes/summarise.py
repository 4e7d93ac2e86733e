"""A row per main run, on the registered images."""

from typing import Any

import numpy as np
import pandas as pd

from pcprobe.analysis.readouts import scores
from pcprobe.pipeline.job import Work
from pcprobe.studies.probe.nodes._runs import registered_readouts


def movement_scores(movement: pd.DataFrame, clamp: str | None) -> dict[str, Any]:
    """Each layer's mean movement, and the largest layer's under each clamp. NaN where none was measured."""
    layers = movement.drop(columns="image").astype(float).mean()
    largest = {f"movement_{name}": layers.filter(like=name).max() for name in ("label", "prediction")}
    as_run = largest.get(f"movement_{clamp}", np.nan)
    return {"movement": as_run, **largest, **layers, "movement_images": len(movement) if len(layers) else 0}


def build(work: Work) -> dict[str, Any]:
    rows = []
    for run, readouts in registered_readouts(work):
        movement = pd.read_parquet(work.inputs[f"{run['name']}/movement"]).head(work.settings["images"])
        row = {"condition": run["condition"], "seed": run["seed"], **scores(readouts)}
        rows.append(row | movement_scores(movement, work.settings["clamps"].get(run["condition"])))
    return {"summary": pd.DataFrame(rows)}
