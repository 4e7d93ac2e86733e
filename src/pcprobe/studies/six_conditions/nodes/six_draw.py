"""The predecessor paper's three figures."""

from typing import Any

from pcprobe.pipeline.job import Work
from pcprobe.studies.six_conditions.figures import epochs_figure, gaps_figure, noise_figure


def build(work: Work) -> dict[str, Any]:
    readings, outputs = work.tables()["readings"], {}
    for n, draw in enumerate((epochs_figure, noise_figure, gaps_figure), 1):
        outputs[f"figure{n}"] = outputs[f"figure{n}.pdf"] = draw(readings, work.settings["notice"])
    return outputs
