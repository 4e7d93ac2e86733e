"""ROC and risk–coverage curves."""

from typing import Any

from pcprobe.pipeline.job import Work
from pcprobe.report.style import outputs
from pcprobe.studies.probe.figures.readouts import readouts_figure
from pcprobe.studies.probe.nodes._runs import registered_readouts


def build(work: Work) -> dict[str, Any]:
    runs = {f"{run['condition']}, seed {run['seed']}": table for run, table in registered_readouts(work)}
    return outputs(readouts_figure(runs, work.settings["notice"]))
