"""ROC and risk–coverage curves of the readouts, for one run of each condition."""

import math
from collections.abc import Mapping

import pandas as pd
from matplotlib.figure import Figure

from pcprobe.analysis.readouts import by_class
from pcprobe.confidence.baselines import max_probability, probability_margin
from pcprobe.figures.curves import draw_risk_coverage, draw_roc
from pcprobe.report.style import BLUE, GREEN, ORANGE, canvas, wrapped

STYLES: dict[str, dict[str, object]] = {
    "Softmax as run": {"color": BLUE, "linewidth": 1.2},
    "Softmax as written": {"color": ORANGE, "linewidth": 1.2, "linestyle": "--"},
    "Probe": {"color": GREEN, "linewidth": 1.2},
}
PER_ROW = 3


def readouts_figure(runs: Mapping[str, pd.DataFrame], notice: str | None) -> Figure:
    """`runs` maps a panel's title to a readouts table. Each readout is scored on its own predictions."""
    columns, bands = min(len(runs), PER_ROW), math.ceil(len(runs) / PER_ROW)
    with canvas(3.0 * columns + 0.3, 5.7 * bands, notice) as figure:
        grid = figure.add_gridspec(2 * bands, columns)
        for n, (title, readouts) in enumerate(runs.items()):
            curves = {}
            if "softmax_correct" in readouts:
                logits, correct = by_class(readouts, "logit"), readouts["softmax_correct"]
                curves["Softmax as run"] = correct, max_probability(logits)
                curves["Softmax as written"] = correct, probability_margin(logits)
            curves["Probe"] = readouts["probe_correct"], readouts["probe_margin"]
            above, below = (figure.add_subplot(grid[2 * (n // columns) + k, n % columns]) for k in (0, 1))
            draw_roc(above, curves, styles=STYLES)
            draw_risk_coverage(below, curves, styles=STYLES)
            above.set_title(wrapped(title, 36))
            if n % columns:
                above.set_ylabel("")
                below.set_ylabel("")
    return figure
