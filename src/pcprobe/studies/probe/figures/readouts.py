"""ROC and risk–coverage curves of the readouts, for one run of each condition."""

import math
from collections.abc import Mapping
from contextlib import suppress

import pandas as pd
from matplotlib.figure import Figure

from pcprobe.analysis.readouts import Unavailable, answers
from pcprobe.confidence.readouts import READOUTS
from pcprobe.confidence.readouts.base import Outputs
from pcprobe.figures.curves import draw_risk_coverage, draw_roc
from pcprobe.report.style import BLUE, GREEN, ORANGE, WIDTH, canvas, wrapped

LINES: dict[str, dict[str, object]] = {
    "max_probability": {"color": BLUE, "linewidth": 1.2},
    "probability_margin": {"color": ORANGE, "linewidth": 1.2, "linestyle": "--"},
    "probe": {"color": GREEN, "linewidth": 1.2},
}
PER_ROW = 3


def readouts_figure(runs: Mapping[str, pd.DataFrame], notice: str | None) -> Figure:
    """`runs` maps a panel's title to a readouts table. Each readout is scored on its own predictions."""
    columns, bands = min(len(runs), PER_ROW), math.ceil(len(runs) / PER_ROW)
    styles = {READOUTS[name].title: line for name, line in LINES.items()}
    with canvas(min(3.0 * columns, WIDTH), 5.0 * bands, notice) as figure:
        grid = figure.add_gridspec(2 * bands, columns)
        for n, (title, readouts) in enumerate(runs.items()):
            curves = {}
            for name in LINES:
                with suppress(Unavailable):
                    curves[READOUTS[name].title] = answers(Outputs(readouts), name)
            band, column = divmod(n, columns)
            above, below = (
                figure.add_subplot(grid[2 * band, column]),
                figure.add_subplot(grid[2 * band + 1, column]),
            )
            draw_roc(above, curves, styles=styles)
            draw_risk_coverage(below, curves, styles=styles)
            below.set_ylim(0, 1.5 * below.get_ylim()[1])  # Room for the legend.
            above.set_title(wrapped(title, 30))
            if column:
                above.set_ylabel("")
                below.set_ylabel("")
    return figure
