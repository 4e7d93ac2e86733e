"""Figure 3."""

from typing import Any

import pandas as pd

from pcprobe.artefacts.job import Work
from pcprobe.figures.sheet import outputs
from pcprobe.figures.temperature import temperature_figure


def build(work: Work) -> dict[str, Any]:
    split, sweep = (pd.read_parquet(work.inputs[name]) for name in ("table3", "table4"))
    return outputs(temperature_figure(split, sweep, work.settings["condition"], work.settings["notice"]))
