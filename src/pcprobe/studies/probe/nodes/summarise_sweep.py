"""Score each calibration run."""

from typing import Any

import pandas as pd

from pcprobe.analysis.readouts import scores
from pcprobe.pipeline.job import Work
from pcprobe.studies.probe.nodes._runs import registered_readouts


def build(work: Work) -> dict[str, Any]:
    rows = [
        {"alpha_gen": run["alpha"], "seed": run["seed"], **scores(readouts)}
        for run, readouts in registered_readouts(work)
    ]
    return {"sweep": pd.DataFrame(rows)}
