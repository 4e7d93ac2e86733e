"""Figure 3."""

from typing import Any

from pcprobe.pipeline.job import Work
from pcprobe.report.style import outputs
from pcprobe.studies.probe.figures.temperature import temperature_figure


def build(work: Work) -> dict[str, Any]:
    split, sweep = (work.table(name) for name in ("table3", "table4"))
    return outputs(temperature_figure(split, sweep, work.settings["condition"], work.settings["notice"]))
