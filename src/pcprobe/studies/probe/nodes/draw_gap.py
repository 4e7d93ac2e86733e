"""Figure 1."""

from typing import Any

from pcprobe.pipeline.job import Work
from pcprobe.report.style import outputs
from pcprobe.studies.probe.figures.conditions import gap_figure


def build(work: Work) -> dict[str, Any]:
    summary = work.table("summary")
    return outputs(gap_figure(summary, work.settings["conditions"], work.settings["notice"]))
