"""The predecessor paper's three figures."""

from typing import Any

from pcprobe.pipeline.job import Work
from pcprobe.studies.six_conditions.figures import epochs_figure, gaps_figure, noise_figure
from pcprobe.studies.six_conditions.study import figure_names

FIGURES = {"figure1": epochs_figure, "figure2": noise_figure, "figure3": gaps_figure}


def build(work: Work) -> dict[str, Any]:
    readings, outputs = work.tables()["readings"], {}
    for name in figure_names(set(readings["condition"])):
        outputs[name] = outputs[f"{name}.pdf"] = FIGURES[name](readings, work.settings["notice"])
    return outputs
