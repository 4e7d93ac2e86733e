"""Figure 2."""

from typing import Any

from pcprobe.pipeline.job import Work
from pcprobe.report.style import outputs
from pcprobe.studies.probe.figures.conditions import logit_norm_figure


def build(work: Work) -> dict[str, Any]:
    summary = work.table("summary")
    return outputs(logit_norm_figure(summary, work.settings["conditions"], work.settings["notice"]))
