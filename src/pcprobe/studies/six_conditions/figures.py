"""The paper's three figures, with a line or point per seed."""

from itertools import cycle

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from pcprobe.report.plots import strips, strips_height
from pcprobe.report.style import BLUE, GREEN, PALETTE, VERMILION, WIDTH, canvas


def _lines(ax: Axes, rows: pd.DataFrame, x: str, measure: str, label: str, colour: str) -> pd.Series:
    """A thin line for each seed, and a thick one for their mean, which is returned."""
    values = rows.pivot(index=x, columns="seed", values=measure).astype(float)
    mean = values.mean(axis=1, skipna=False)
    ax.plot(values.index, values.to_numpy(), color=colour, linewidth=0.6, alpha=0.45)
    ax.plot(mean.index, mean, color=colour, marker="o", markersize=3.5, label=label)
    return mean


def _both_readouts(rows: pd.DataFrame, x: str, panels: np.ndarray) -> None:
    for ax, (measure, title) in zip(panels, (("auroc2", "AUROC₂"), ("accuracy", "Accuracy")), strict=True):
        softmax = _lines(ax, rows, x, f"softmax_{measure}", "Softmax", BLUE)
        probe = _lines(ax, rows, x, f"probe_{measure}", "Probe", VERMILION)
        ax.fill_between(probe.index, probe, softmax, color="0.5", alpha=0.1, linewidth=0)
        ax.set_ylabel(title)


def epochs_figure(readings: pd.DataFrame, notice: str | None) -> Figure:
    rows = readings[readings["as_run"] & (readings["sigma"] == 0)]
    standard, control = (rows[rows["condition"] == name] for name in ("c1", "c4"))
    with canvas(WIDTH, 2.9, notice) as figure:
        panels = figure.subplots(1, 2)
        _both_readouts(standard, "epoch", panels)
        for ax, measure in zip(panels, ("softmax_auroc2", "softmax_accuracy"), strict=True):
            if len(control):
                _lines(ax, control, "epoch", measure, "Softmax after backpropagation (C4)", GREEN)
            ax.set(xlabel="Epoch", xticks=standard["epoch"].unique())
        figure.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=3)
    return figure


def noise_figure(readings: pd.DataFrame, notice: str | None) -> Figure:
    rows = readings[(readings["condition"] == "c5") & readings["final"] & readings["as_run"]]
    levels, places = np.unique(rows["sigma"], return_inverse=True)
    with canvas(WIDTH, 2.9, notice) as figure:
        panels = figure.subplots(1, 2)
        _both_readouts(rows.assign(place=places), "place", panels)
        for ax in panels:
            ax.set_xticks(range(len(levels)), [f"{sigma:g}" for sigma in levels])
            ax.set_xlabel("σ of the probe's settling")
        figure.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=2)
    return figure


def gaps_figure(readings: pd.DataFrame, notice: str | None) -> Figure:
    """The final networks, at the levels of noise that C5 and C6 share."""
    shared = readings["sigma"].isin([0, *readings["sigma"][readings["condition"] == "c6"]])
    rows = readings[readings["final"] & shared & readings["probe_accuracy"].notna()]
    names = rows["experiment"] + rows["sigma"].map(lambda sigma: f", σ = {sigma:g}" if sigma else "")
    names += np.where(rows["as_run"], "", " without cross-entropy")
    family = dict(zip(rows["experiment"].unique(), cycle(PALETTE), strict=False))
    colours = dict(zip(names, rows["experiment"].map(family), strict=True))
    table = rows.assign(name=names, planned=1.0).pivot(
        index="seed", columns="name", values=["delta", "planned"]
    )
    gaps, planned = (table.xs(key, axis=1)[list(colours)] for key in ("delta", "planned"))
    with canvas(WIDTH, strips_height(len(colours)), notice) as figure:
        ax = figure.subplots()
        ax.axvline(0, color="0.3", linewidth=0.7, linestyle="--")
        strips(ax, gaps, "+.3f", paired=True, colours=list(colours.values()), planned=planned.notna())
        ax.set_xlabel("Δ = probe AUROC₂ − softmax AUROC₂")
    return figure
