"""Figure 3."""

from typing import Any

import pandas as pd

from pcprobe.pipeline.job import Work
from pcprobe.report.style import outputs
from pcprobe.studies.probe.figures.temperature import temperature_figure


def build(work: Work) -> dict[str, Any]:
    split, sweep = (pd.read_parquet(work.inputs[name]) for name in ("table3", "table4"))
    return outputs(temperature_figure(split, sweep, work.settings["condition"], work.settings["notice"]))
