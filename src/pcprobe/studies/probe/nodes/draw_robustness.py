"""The specification curve."""

from typing import Any

import pandas as pd

from pcprobe.pipeline.job import Work
from pcprobe.report.style import outputs
from pcprobe.studies.probe.figures.specification import specification_figure


def build(work: Work) -> dict[str, Any]:
    return outputs(specification_figure(pd.read_parquet(work.inputs["robustness"]), work.settings["notice"]))
