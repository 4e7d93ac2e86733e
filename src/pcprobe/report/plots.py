"""Drawings that more than one kind of study has."""

import math
from collections.abc import Sequence
from itertools import cycle

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from pcprobe.report.measures import MEASURES, measured
from pcprobe.report.style import BLUE, GREEN, PALETTE, WIDTH, canvas, wrapped
from pcprobe.report.text import number

MOST_LEARNING_PANELS = 24


def strips(
    ax: Axes,
    values: pd.DataFrame,
    form: str,
    paired: bool = False,
    colours: Sequence[str] = PALETTE,
    planned: pd.DataFrame | None = None,
) -> None:
    """A strip of points for each column of `values`, whose rows are seeds, with a bar at its mean.

    With `paired`, a line joins the points of a seed. One undefined seed leaves a strip without a mean.
    If the strips have different seeds, `planned` says which.
    """
    points = values.to_numpy(float)
    y = np.arange(points.shape[1]) + np.linspace(-0.17, 0.17, len(points))[:, None]
    if paired:
        ax.plot(points.T, y.T, color="0.6", linewidth=0.5, alpha=0.6, zorder=1)
    means = []
    for n, colour in zip(range(points.shape[1]), cycle(colours)):
        own = points[:, n] if planned is None else points[planned.iloc[:, n], n]
        mean, undefined = own.mean(), np.isnan(own).sum()
        ax.scatter(points[:, n], y[:, n], s=16, color=colour, edgecolors="white", linewidths=0.4, zorder=2)
        ax.plot([mean, mean], [n - 0.3, n + 0.3], color="black", linewidth=1.3, zorder=3)
        means.append(f"{undefined} undefined" if undefined else number(mean, form))
    for n, text in enumerate(means):
        ax.text(1.02, n, text, transform=ax.get_yaxis_transform(), va="center")
    ax.text(1.02, 1, "mean", transform=ax.transAxes, va="bottom", color="0.35")
    ax.set_yticks(range(len(means)), [wrapped(str(name), 24) for name in values.columns])
    ax.set_ylim(len(means) - 0.5, -0.5)
    ax.xaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))


def strips_height(count: int) -> float:
    return 0.9 + 0.45 * count


def _learning_panel(ax: Axes, epochs: pd.DataFrame, measure: str) -> None:
    curves = epochs.pivot(index="epoch", columns="run", values=measure).astype(float)
    colour, marker = BLUE if measure == "loss" else GREEN, "." if len(curves) < 4 else ""
    ax.plot(curves.index, curves.to_numpy(), color=colour, marker=marker, linewidth=0.8, alpha=0.7)
    ax.xaxis.set_major_locator(MaxNLocator(5, integer=True, min_n_ticks=1))
    ax.yaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10]))
    ax.set(xlabel="Epoch", ylabel=MEASURES[measure][0])


def learning_figure(epochs: pd.DataFrame, notice: str | None) -> Figure:
    """From `pcprobe.report.runs.histories`: a panel for each condition's loss and validation accuracy."""
    panels = [
        (str(group), rows, measure)
        for group, rows in epochs.groupby("group", sort=False)
        for measure in measured(rows, ("loss", "validation_accuracy"))
    ]
    title = None
    if len(panels) > MOST_LEARNING_PANELS:
        title = f"The first {MOST_LEARNING_PANELS} of {len(panels)} panels"
        panels = panels[:MOST_LEARNING_PANELS]
    columns = 4 if measured(epochs, ["validation_accuracy"]) else 3  # Four keep a condition's two together.
    rows = max(math.ceil(len(panels) / columns), 1)
    with canvas(WIDTH, 1.7 * rows, notice, title) as figure:
        for n, (group, group_epochs, measure) in enumerate(panels, 1):
            ax = figure.add_subplot(rows, columns, n)
            _learning_panel(ax, group_epochs, measure)
            ax.set_title(wrapped(group, 20))
    return figure
