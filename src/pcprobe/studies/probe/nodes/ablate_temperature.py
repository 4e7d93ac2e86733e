"""Rescore softmax at other temperatures."""

from typing import Any

import pandas as pd

from pcprobe.analysis.temperature import ablate
from pcprobe.pipeline.job import Work
from pcprobe.studies.probe.nodes._runs import registered_readouts


def build(work: Work) -> dict[str, Any]:
    runs: dict[str, dict[int, pd.DataFrame]] = {}
    for run, readouts in registered_readouts(work):
        runs.setdefault(run["condition"], {})[run["seed"]] = readouts
    settings = work.settings
    return {"table": ablate(runs[settings["condition"]], runs[settings["match"]].values(), settings["sweep"])}
