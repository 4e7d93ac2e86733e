"""Figures 1 and 2: a measure in each condition, a point per seed."""

from collections.abc import Sequence

import pandas as pd
from matplotlib.figure import Figure

from pcprobe.report.plots import strips, strips_height
from pcprobe.report.style import SOFTMAX_TITLES, WIDTH, canvas


def _by_seed(summary: pd.DataFrame, conditions: Sequence[str], measure: str) -> pd.DataFrame:
    return summary.pivot(index="seed", columns="condition", values=measure)[list(conditions)]


def _having(summary: pd.DataFrame, conditions: Sequence[str], *columns: str) -> Sequence[str]:
    """The conditions that have these measures; or all, if none does, so that the figure says so."""
    found = set(summary.dropna(subset=list(columns))["condition"])
    return [name for name in conditions if name in found] or conditions


def gap_figure(summary: pd.DataFrame, conditions: Sequence[str], notice: str | None) -> Figure:
    """Δ under both definitions of softmax confidence, in the conditions that have both readouts."""
    conditions = _having(summary, conditions, "probe_accuracy", "softmax_accuracy")
    with canvas(WIDTH, strips_height(len(conditions)), notice) as figure:
        panels = figure.subplots(1, 2, sharex=True, sharey=True)
        for ax, (suffix, title) in zip(panels, SOFTMAX_TITLES.items(), strict=True):
            ax.axvline(0, color="0.3", linewidth=0.7, linestyle="--")
            strips(ax, _by_seed(summary, conditions, f"delta{suffix}"), "+.3f", paired=True)
            ax.set(title=title, xlabel="Δ = probe AUROC₂ − softmax AUROC₂")
    return figure


def logit_norm_figure(summary: pd.DataFrame, conditions: Sequence[str], notice: str | None) -> Figure:
    conditions = _having(summary, conditions, "logit_norm")
    with canvas(0.7 * WIDTH, strips_height(len(conditions)), notice) as figure:
        ax = figure.subplots()
        strips(ax, _by_seed(summary, conditions, "logit_norm"), ".2f")
        ax.set(
            xlabel="Mean L2 norm of the logits", xlim=(0, 1.08 * summary["logit_norm"].fillna(0).max() or 1)
        )
    return figure
