"""Every run's learning curve."""

from typing import Any

from pcprobe.pipeline.job import Work
from pcprobe.report.plots import learning_figure
from pcprobe.report.runs import histories
from pcprobe.report.style import outputs


def build(work: Work) -> dict[str, Any]:
    epochs = histories(work.settings["runs"], work.tables())
    return outputs(learning_figure(epochs, work.settings["notice"]))
