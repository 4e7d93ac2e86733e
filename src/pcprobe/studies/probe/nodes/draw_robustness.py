"""The specification curve."""

from typing import Any

from pcprobe.pipeline.job import Work
from pcprobe.report.style import outputs
from pcprobe.studies.probe.figures.specification import specification_figure


def build(work: Work) -> dict[str, Any]:
    return outputs(specification_figure(work.table("robustness"), work.settings["notice"]))
