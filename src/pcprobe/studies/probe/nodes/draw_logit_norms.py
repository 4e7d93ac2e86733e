"""Figure 2."""

from typing import Any

import pandas as pd

from pcprobe.pipeline.job import Work
from pcprobe.report.style import outputs
from pcprobe.studies.probe.figures.conditions import logit_norm_figure


def build(work: Work) -> dict[str, Any]:
    summary = pd.read_parquet(work.inputs["summary"])
    return outputs(logit_norm_figure(summary, work.settings["conditions"], work.settings["notice"]))
