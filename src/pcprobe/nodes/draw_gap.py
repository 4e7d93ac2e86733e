"""Figure 1."""

from typing import Any

import pandas as pd

from pcprobe.artefacts.job import Work
from pcprobe.figures.conditions import gap_figure
from pcprobe.figures.sheet import outputs


def build(work: Work) -> dict[str, Any]:
    summary = pd.read_parquet(work.inputs["summary"])
    return outputs(gap_figure(summary, work.settings["conditions"], work.settings["notice"]))
