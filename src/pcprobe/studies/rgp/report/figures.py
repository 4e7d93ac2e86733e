"""The study's figures. Points are means over replicates, and bars their 95% t intervals."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from matplotlib.transforms import offset_copy

from pcprobe.analysis.statistics import describe
from pcprobe.report.style import WIDTH, canvas
from pcprobe.rgp.model import LOG_TERMS_PRIOR, TERMS

Tables = Mapping[str, pd.DataFrame]
POINTS: dict[str, Any] = {"marker": "o", "markersize": 3.5, "linewidth": 1.2, "elinewidth": 0.8}
GUIDE: dict[str, Any] = {"color": "0.5", "linestyle": ":", "linewidth": 1}
DODGE = 2.5  # points between series, so that none hides another


def _grid(figure: Figure, rows: int, columns: int, **options: Any) -> np.ndarray:
    figure.set_size_inches(WIDTH, (1.7 if rows > 2 else 2.6) * rows + 0.5)
    return figure.subplots(rows, columns, squeeze=False, **options)


def _points(ax: Axes, table: pd.DataFrame, x: str, y: str, shift: float = 0, **style: Any) -> None:
    each = table.groupby([x, "replicate"], sort=False)[y].mean()
    summary = pd.DataFrame({at: describe(v.to_numpy()) for at, v in each.groupby(x, sort=False)}).T
    half = [high - low for low, high in summary.ci95]
    bars = ax.errorbar(list(summary.index), list(summary["mean"]), np.divide(half, 2), **POINTS | style)
    for artist in bars.get_children():
        artist.set_transform(offset_copy(ax.transData, ax.get_figure(root=True), shift, units="points"))


def _series(
    ax: Axes,
    table: pd.DataFrame,
    x: str,
    y: str,
    by: str,
    label: str = "{}",
    dodge: float = DODGE,
    **style: Any,
) -> None:
    parts = table.groupby(by, sort=False)
    for position, (value, part) in enumerate(parts):
        _points(ax, part, x, y, dodge * (position - (len(parts) - 1) / 2), label=label.format(value), **style)
    if pd.api.types.is_integer_dtype(table[x]):
        ax.xaxis.set_major_locator(MaxNLocator(integer=True))


def _shared_legend(figure: Figure, ax: Axes) -> None:
    """For a key that holds in every panel."""
    handles, labels = ax.get_legend_handles_labels()
    figure.legend(handles, labels, loc="outside lower center", ncols=len(labels))


def _depth(figure: Figure, tables: Tables) -> None:
    table = tables["depth"]
    measures = {"log_score": "Log score", "rmse": "RMSE", "coverage": "95% coverage", "rhat": "Worst R̂"}
    axes = _grid(figure, len(measures), table.problem.nunique(), sharex=True)
    for column, (problem, t) in zip(axes.T, table.groupby("problem", sort=False), strict=True):
        for ax, measure in zip(column, measures, strict=True):
            _series(ax, t, "depth", measure, "prior", "{} prior")
        column[0].set_title(str(problem))
        column[2].axhline(0.95, **GUIDE)
        column[3].axhline(1.05, **GUIDE)
        column[3].set_xlabel("Depth T")
    for ax, label in zip(axes[:, 0], measures.values(), strict=True):
        ax.set_ylabel(label)
    _shared_legend(figure, axes[0, 0])


def _terms(figure: Figure, tables: Tables) -> None:
    ((by_problem, by_depth, planted),) = _grid(figure, 1, 3)
    columns = [f"p_terms_{count}" for count in TERMS]
    for ax, name, by, label in (
        (by_problem, "depth", "problem", "{}"),
        (planted, "planted", "planted", "{} planted"),
    ):
        for value, t in tables[name].groupby(by, sort=False):
            ax.plot(TERMS, t[columns].mean(), marker=".", label=label.format(value))
        ax.plot(TERMS, np.exp(LOG_TERMS_PRIOR), label="prior", **GUIDE)
        ax.set(xlabel="L", ylabel="Posterior probability", xticks=[1, 5, 10, 15, 20])
    _series(by_depth, tables["depth"], "depth", "terms", "problem")
    by_depth.plot([1, 4, 5], [8, 10, 2], "kx")
    by_depth.set(xlabel="Depth T", ylabel="Posterior mean of L", title="× the paper's values")
    for ax in (by_problem, planted):
        ax.set_ylim(top=1.4 * ax.get_ylim()[1])  # Room for the legend.
        ax.legend()


def _peers(figure: Figure, tables: Tables) -> None:
    problems = tables["peers"].groupby("problem", sort=False)
    measures = {"log_score": "Log score", "coverage": "95% coverage", "auroc2": "AUROC₂"}
    axes = _grid(figure, len(problems), len(measures), sharex="row")
    for row, (problem, fits) in zip(axes, problems, strict=True):
        for ax, (measure, label) in zip(row, measures.items(), strict=True):
            _points(ax, fits, "method", measure, linestyle="none", markersize=5)
            ax.margins(x=0.15)
            ax.tick_params("x", rotation=25, rotation_mode="xtick", labelsize=7.5)
            ax.set(title=problem, ylabel=label)
        row[1].axhline(0.95, **GUIDE)
        row[2].axhline(0.5, **GUIDE)


def _collapse(figure: Figure, tables: Tables) -> None:
    table = tables["collapse"]
    table = table.assign(model=np.where(table.control, "deep GP", table.r1.map("RGP, r₁ = {:g}".format)))
    cells = table.groupby(["width", "mean"], sort=False)
    measures = {
        "collapsed": "Share collapsed",
        "exploded": "Share exploded",
        "effective_rank": "Effective rank",
    }
    axes = _grid(figure, len(cells), len(measures), sharex=True, sharey="col")
    for row, ((width, mean), draws) in zip(axes, cells, strict=True):
        for ax, (measure, label) in zip(row, measures.items(), strict=True):
            _series(ax, draws, "layer", measure, "model")
            ax.set(title=f"width {width}, {mean} mean", ylabel=label)
    for ax in axes[-1]:
        ax.set_xlabel("Layer")
    _shared_legend(figure, axes[0, 0])


def _asymptotics(figure: Figure, tables: Tables) -> None:
    ((rate, energy), (mass, distance)) = _grid(figure, 2, 2)
    rates, concentration = tables["rates"], tables["concentration"]
    _series(rate, rates, "n", "error", "outputs", "Q = {}")
    _points(rate, rates.query("outputs == 3"), "n", "printed_error", label="Q = 3, as printed")
    _series(energy, rates, "n", "remainder", "outputs", "Q = {}")
    _series(mass, concentration, "n", "mass", "problem")
    _series(distance, concentration, "n", "hellinger", "problem")
    for ax, label in (
        (rate, "RMS error of the KL rate"),
        (energy, "RMS remainder of F/n"),
        (mass, "Mass near the least KL rate"),
        (distance, "Squared Hellinger distance"),
    ):
        ax.set(xlabel="n", ylabel=label, xscale="log", yscale="linear" if ax is mass else "log")
        sizes = (rates if ax in (rate, energy) else concentration).n.unique()
        ax.set_xticks(sizes, sizes.astype(str))
        ax.set_xticks([], minor=True)
        ax.yaxis.set_major_formatter("{x:g}")
        ax.yaxis.set_minor_formatter("")
        ax.legend(loc="upper left" if ax is mass else "lower left")


def _responses(figure: Figure, tables: Tables) -> None:
    axes = _grid(figure, 2, 2)
    repeated = tables["surprise"].condition == "repetition"
    for (left, right), measure in zip(axes, ("surprise", "belief_change"), strict=True):
        _series(left, tables["surprise"][repeated], "presentation", measure, "model")
        _series(right, tables["surprise"][~repeated], "condition", measure, "model", linestyle="none")
        left.set(xlabel="Presentation", ylabel=f"{measure.replace('_', ' ').capitalize()} (nats)")
        right.margins(x=0.2)
    axes[0, 0].legend()


def _spectrum(figure: Figure, tables: Tables) -> None:
    sources = tables["spectrum"].groupby("source", sort=False)
    (axes,) = _grid(figure, 1, len(sources))
    for ax, (source, t) in zip(axes, sources, strict=True):
        _series(ax, t, "rank", "log10_eigenvalue", "layer", "layer {}", dodge=0)
        ax.plot(t["rank"].unique(), -np.log10(t["rank"].unique()), label="1/n", **GUIDE)
        ax.set(title=source, xlabel="Rank n", xscale="log")
        ticks = [rank for rank in (1, 2, 5, 10, 20) if rank <= t["rank"].max()]
        ax.set_xticks(ticks, map(str, ticks))
    axes[0].set_ylabel("log₁₀ of eigenvalue over first")
    _shared_legend(figure, axes[0])


def figures(tables: Tables, notice: str | None) -> dict[str, Figure]:
    drawn = {}
    for draw in (_depth, _terms, _peers, _collapse, _asymptotics, _responses, _spectrum):
        with canvas(WIDTH, WIDTH, notice) as figure:
            draw(figure, tables)
        drawn[draw.__name__.removeprefix("_")] = figure
    return drawn
