"""Figures 1 and 2: a measure in each condition, a point per seed."""

from collections.abc import Sequence
from itertools import cycle

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from pcprobe.report.style import PALETTE, SOFTMAX_TITLES, WIDTH, canvas, wrapped
from pcprobe.report.text import number


def strips(
    ax: Axes,
    summary: pd.DataFrame,
    conditions: Sequence[str],
    measure: str,
    paired: bool,
    colours: Sequence[str] = PALETTE,
) -> None:
    """A bar marks each mean. A condition with an undefined seed has no mean, and its label says so."""
    values = summary.pivot(index="seed", columns="condition", values=measure)[list(conditions)].to_numpy(
        float
    )
    x = np.arange(len(conditions)) + np.linspace(-0.14, 0.14, len(values))[:, None]
    if paired:
        ax.plot(x.T, values.T, color="0.6", linewidth=0.5, alpha=0.6, zorder=1)
    labels = []
    for n, (name, colour) in enumerate(zip(conditions, cycle(colours))):
        mean, undefined = values[:, n].mean(), np.isnan(values[:, n]).sum()
        ax.scatter(x[:, n], values[:, n], s=16, color=colour, edgecolors="white", linewidths=0.4, zorder=2)
        ax.plot([n - 0.27, n + 0.27], [mean, mean], color="black", linewidth=1.3, zorder=3)
        shown = number(mean, "+.3f" if paired else ".2f")
        labels.append(f"{wrapped(name)}\n" + (f"{undefined} undefined" if undefined else f"mean {shown}"))
    ax.set_xticks(range(len(conditions)), labels)
    ax.set_xlim(-0.5, len(conditions) - 0.5)


def _width(conditions: Sequence[str]) -> float:
    return min(max(WIDTH / 2, 0.5 + len(conditions)), 6 * WIDTH)


def gap_figure(summary: pd.DataFrame, conditions: Sequence[str], notice: str | None) -> Figure:
    """Δ under both definitions of softmax confidence. Lines join the runs of a seed."""
    rows, columns = (1, 2) if len(conditions) <= 4 else (2, 1)
    with canvas(_width(conditions) * columns, 3.1 * rows, notice) as figure:
        panels = figure.subplots(rows, columns, sharey=True)
        for ax, (suffix, title) in zip(panels, SOFTMAX_TITLES.items(), strict=True):
            ax.axhline(0, color="0.3", linewidth=0.7, linestyle="--")
            strips(ax, summary, conditions, f"delta{suffix}", paired=True)
            ax.set_title(title)
        for ax in panels[:rows]:
            ax.set_ylabel("Δ = probe AUROC₂ − softmax AUROC₂")
    return figure


def logit_norm_figure(summary: pd.DataFrame, conditions: Sequence[str], notice: str | None) -> Figure:
    with canvas(_width(conditions), 2.9, notice) as figure:
        ax = figure.subplots()
        strips(ax, summary, conditions, "logit_norm", paired=False)
        ax.set(
            ylabel="Mean L2 norm of the logits", ylim=(0, 1.08 * summary["logit_norm"].fillna(0).max() or 1)
        )
    return figure
