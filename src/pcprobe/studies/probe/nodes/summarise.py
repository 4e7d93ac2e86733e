"""A row per main run, on the registered images."""

from typing import Any

import pandas as pd

from pcprobe.analysis.readouts import scores
from pcprobe.pipeline.job import Work
from pcprobe.studies.probe.nodes._runs import registered_readouts


def build(work: Work) -> dict[str, Any]:
    rows = []
    for run, readouts in registered_readouts(work):
        layers = (
            pd.read_parquet(work.inputs[f"{run['name']}/movement"]).drop(columns="image").astype(float).mean()
        )
        largest = {f"movement_{clamp}": layers.filter(like=clamp).max() for clamp in ("label", "prediction")}
        as_run = largest[f"movement_{work.settings['clamps'][run['condition']]}"]
        identity = {"condition": run["condition"], "seed": run["seed"]}
        rows.append({**identity, **scores(readouts), "movement": as_run, **largest, **layers})
    return {"summary": pd.DataFrame(rows)}
