"""ROC and risk–coverage curves, drawn onto given axes."""

from collections.abc import Mapping
from typing import Literal

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from numpy.typing import ArrayLike

from pcprobe.confidence import metrics

Curves = Mapping[str, tuple[ArrayLike, ArrayLike]]  # Label → (correct, confidence).
Styles = Mapping[str, Mapping[str, object]]  # Label → properties of its line.

RESOLUTION = 2000
LONGEST_LABEL = 48


def draw_roc(ax: Axes, curves: Curves, *, styles: Styles | None = None) -> None:
    """Type-2 ROC curves, each with its AUROC₂ in the legend."""
    ax.plot([0, 1], [0, 1], color="0.7", linestyle=":", linewidth=1)
    entries = []
    for label, (correct, confidence) in curves.items():
        try:
            x, y = metrics.roc_curve(correct, confidence)
            area = f"{metrics.auroc2(correct, confidence):.3f}"
        except metrics.Undefined:
            x, y, area = np.empty(0), np.empty(0), "undefined"
        entries.append(_line(ax, x, y, label, area=area, styles=styles))
    ax.set(xlabel="Share of errors accepted", ylabel="Share of correct predictions accepted")
    ax.set(xlim=(-0.01, 1.01), ylim=(-0.01, 1.01))
    _legend(ax, entries, "AUROC₂", "lower right")


def draw_risk_coverage(ax: Axes, curves: Curves, *, styles: Styles | None = None) -> None:
    """The error rate among the most confident predictions, each curve with its AURC in the legend."""
    entries = []
    for label, (correct, confidence) in curves.items():
        tally = metrics.Tally.of(correct, confidence)
        coverage, risk = tally.risk_coverage_curve
        entries.append(_line(ax, coverage, risk, label, area=f"{tally.aurc():.4f}", styles=styles))
    ax.set(xlabel="Coverage", ylabel="Error rate among accepted", xlim=(0, 1), ylim=(0, None))
    _legend(ax, entries, "AURC", "best")


def curves_figure(curves: Curves) -> Figure:
    """Both kinds of curve, side by side."""
    figure = Figure(figsize=(10, 4.6), dpi=150, layout="constrained")
    left, right = figure.subplots(1, 2)
    draw_roc(left, curves)
    draw_risk_coverage(right, curves)
    return figure


def _line(ax: Axes, x: np.ndarray, y: np.ndarray, label: str, *, area: str, styles: Styles | None) -> Line2D:
    (line,) = ax.plot(*_thinned(x, y))
    line.set(**(styles or {}).get(label, {}))
    text = "".join(character if character.isprintable() else " " for character in label)
    if len(text) > LONGEST_LABEL:
        half = LONGEST_LABEL // 2
        text = f"{text[:half]}…{text[-(half - 1) :]}"
    line.set_label(f"{text} ({area})")
    return line


def _thinned(x: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Keep the points either side of each line of a grid finer than a pixel, so files stay small."""
    if len(x) <= RESOLUTION:
        return x, y
    column, row = np.floor(x * RESOLUTION), np.floor(y * RESOLUTION / (y.max() or 1))
    crosses = (np.diff(column) != 0) | (np.diff(row) != 0)
    keep = np.append(True, crosses) | np.append(crosses, True)
    return x[keep], y[keep]


def _legend(ax: Axes, lines: list[Line2D], title: str, place: Literal["lower right", "best"]) -> None:
    # Labels are set afterwards, so that neither a leading underscore nor a $ means anything to Matplotlib.
    legend = ax.legend(lines, [""] * len(lines), title=title, loc=place, fontsize="small", frameon=False)
    for text, line in zip(legend.get_texts(), lines, strict=True):
        text.set(parse_math=False, text=line.get_label())
