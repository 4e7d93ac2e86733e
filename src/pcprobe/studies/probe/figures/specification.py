"""The specification curve: each claim's estimates in order, above the choices that gave them."""

import math
import textwrap

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from pcprobe.analysis.robustness_variants import LEVELS, SHARE
from pcprobe.report.style import BLUE, PURPLE, VERMILION, WIDTH, canvas
from pcprobe.report.text import number, statement

READINGS = {
    "supports": (BLUE, "Interval supports the claim"),
    "inconclusive": ("0.55", "Inconclusive"),
    "opposes": (VERMILION, "Interval opposes it"),
    "invariant": ("0.8", "Zero by construction"),
    "undefined": (PURPLE, "No interval"),
}
SHARE_LIMITS = (-1.5, 2.5)
"""A share of a gap near zero can be any size, and would flatten the rest."""
MOST_PANELS = 12
ROW_HEIGHT = 3.1


def _estimates(ax: Axes, rows: pd.DataFrame, colours: list[str]) -> None:
    x, first = np.arange(len(rows)), rows.iloc[0]
    limits = SHARE_LIMITS if first["claim"] == SHARE else (-np.inf, np.inf)
    shown = rows["estimate"].clip(*limits)
    margin = first["margin"] if first["direction"] == "equivalent" else 0
    for bound in {first["null"] - margin, first["null"] + margin}:
        ax.axhline(bound, color="0.2", linewidth=0.7, linestyle="--")
    ax.vlines(x, rows["low"], rows["high"], colors=colours, linewidth=1, alpha=0.5)
    ax.scatter(x, shown, s=7 if len(rows) > 10 else 20, c=colours, linewidths=0, zorder=3)
    for beyond, marker in ((rows["estimate"] < limits[0], "v"), (rows["estimate"] > limits[1], "^")):
        ax.scatter(x[beyond], shown[beyond], s=14, c="0.3", marker=marker, linewidths=0, zorder=4)
    bottom, top = ax.get_ylim()
    ax.set_ylim(max(bottom, limits[0] - 0.1), min(top, limits[1] + 0.1))
    ax.yaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10]))
    if first["claim"] == SHARE:
        ax.yaxis.set_major_formatter(lambda value, _: number(value, ".0%"))
    title = statement(first)
    if (shown != rows["estimate"])[shown.notna()].any():
        title += " (triangles are beyond the axis)"
    if undefined := rows["estimate"].isna().sum():
        title += f" ({undefined} undefined, at the right)"
    ax.set_title(textwrap.fill(title, 38), loc="left", fontsize=7.5)


def _choices(ax: Axes, rows: pd.DataFrame, colours: list[str]) -> None:
    """A line per level, with a mark under each estimate that has it."""
    ticks, y = {}, 0.0
    for choice, levels in LEVELS.items():
        used = [level for level in levels if rows[choice].isin([level]).any()]
        for level in used:
            x = np.flatnonzero(rows[choice].isin([level]))
            ax.scatter(x, np.full(len(x), y), s=22, c=[colours[n] for n in x], marker="|", linewidths=1.3)
            ticks[y] = levels[level]
            y += 1
        if used:
            y += 0.5
    ax.set_yticks(list(ticks), list(ticks.values()), fontsize=7)
    ax.set_ylim(y - 0.5, -1)
    ax.tick_params(length=0)
    ax.spines[:].set_visible(False)


def specification_figure(table: pd.DataFrame, notice: str | None) -> Figure:
    # The claims with most variants come first, so that like panels are side by side.
    claims = sorted((rows for _, rows in table.groupby("claim", sort=False)), key=len, reverse=True)
    which = f"{MOST_PANELS} of the {len(claims)} claims" if len(claims) > MOST_PANELS else "each claim"
    claims = claims[:MOST_PANELS]
    columns = min(len(claims), 2)
    bands = math.ceil(len(claims) / columns)
    title = f"Post hoc: every variant of {which}, with 95% intervals that resample seeds and images"
    with canvas(WIDTH, ROW_HEIGHT * bands + 0.4, notice, title) as figure:
        grid = figure.add_gridspec(2 * bands, columns, height_ratios=[1, 1.9] * bands)
        for n, claim in enumerate(claims):
            rows = claim.sort_values("estimate", kind="stable")
            colours = [READINGS[reading][0] for reading in rows["interval"]]
            for below, draw in enumerate((_estimates, _choices)):
                ax = figure.add_subplot(grid[2 * (n // columns) + below, n % columns])
                draw(ax, rows, colours)
                ax.axvline(rows["as_registered"].argmax(), color="black", linewidth=0.6, zorder=0)
                ax.set(xticks=[], xlim=(-1, len(rows)))
        key = [
            Line2D([], [], color=colour, marker="o", markersize=3, label=label)
            for reading, (colour, label) in READINGS.items()
            if reading in set(table["interval"])
        ]
        key.append(Line2D([], [], color="black", marker="|", linestyle="", label="The plan's own choices"))
        figure.legend(handles=key, loc="outside lower center", ncols=columns + 1, fontsize=8)
    return figure
