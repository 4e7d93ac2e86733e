"""Figure 3: softmax AUROC₂ along the temperature sweep."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullLocator

from pcprobe.report.style import BLUE, GREEN, ORANGE, SKY, SOFTMAX_TITLES, WIDTH, canvas
from pcprobe.report.text import number


def _panel(ax: Axes, split: pd.Series, sweep: pd.DataFrame, column: str) -> None:
    original, rescaled, probe = split[["softmax_auroc2", "softmax_auroc2_rescaled", "probe_auroc2"]]
    if np.isfinite([original, rescaled, probe]).all():
        ax.axhspan(rescaled, original, color=ORANGE, alpha=0.22, linewidth=0, label="Change on rescaling")
        ax.axhspan(probe, rescaled, color=SKY, alpha=0.2, linewidth=0, label="Gap that remains")
    ax.plot(sweep["temperature"], sweep[column], "o-", color=BLUE, markersize=3.5, label="Softmax")
    ax.axhline(probe, color=GREEN, linestyle="--", label="Probe")
    ax.axvline(split["temperature"], color="0.3", linestyle=":", linewidth=1, label="Matched logit norm")
    ax.set(xscale="log", xlabel="Temperature")
    ax.use_sticky_edges = False
    span = np.ptp(np.log10([*sweep["temperature"], split["temperature"]]))
    ax.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if span < 2.5 else (1,)))
    ax.xaxis.set_minor_locator(NullLocator())
    ax.xaxis.set_major_formatter("{x:g}")


def temperature_figure(
    split: pd.DataFrame, sweep: pd.DataFrame, condition: str, notice: str | None
) -> Figure:
    """From tables 3 and 4, with a panel per definition of softmax confidence."""
    with canvas(
        WIDTH, 3.3, notice, f"Post hoc: the logits of {condition}, divided by a temperature"
    ) as figure:
        panels = figure.subplots(1, 2, sharey=True)
        for ax, (suffix, title), (_, row) in zip(
            panels, SOFTMAX_TITLES.items(), split.iterrows(), strict=True
        ):
            _panel(ax, row, sweep, f"softmax_auroc2{suffix}")
            ax.set_title(f"{title}\nshare of the gap removed: {number(row['share_removed'], '.0%')}")
        panels[0].set_ylabel("AUROC₂, mean over seeds")
        figure.legend(
            *panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=5, fontsize=7.5
        )
    return figure
