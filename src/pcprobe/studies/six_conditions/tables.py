"""The six conditions' tables, for readers."""

from collections.abc import Mapping, Sequence

import pandas as pd

from pcprobe.report.document import Number, Table
from pcprobe.report.measures import MEASURES, label
from pcprobe.report.runs import SCORES

COLUMNS = {
    **MEASURES,
    "movement": ("Largest layer's movement", ".2e"),
    "energy_loss": ("Generative loss", ".3f"),
    "accuracy_lead": ("C1's accuracy minus C4's", "+.1%"),
    "auroc2_lead": ("C1's AUROC₂ minus C4's", "+.3f"),
    "probe_lead": ("C6's probe AUROC₂ minus C5's", "+.4f"),
    "layer_movement": ("Mean |z* − h|", ".2e"),
    "layer_gradient": ("Mean |gradient|", ".2e"),
    "layer_squared_shift": ("Mean (z* − h)²", ".2e"),
    "layer_relative_movement": ("‖z* − h‖ / ‖h‖", ".2e"),
    "energy_before": ("Energy before", ".4f"),
    "energy_after": ("Energy after", ".4f"),
    "energy_drop": ("Decrease", ".3%"),
    "energy": ("Energy", ".4f"),
    "energy_share": ("Share of the energy", ".1%"),
    "margin": ("Margin", "+.2e"),
    "margin_share": ("Share of the margin", ".3%"),
    "slope": ("Slope", ".4f"),
    "intercept": ("Intercept", "+.4f"),
    "r_squared": ("R²", ".3f"),
    "r_squared_top_two": ("R² on softmax's own margin", ".3f"),
    "residual_auroc2": ("Residual's AUROC₂", ".3f"),
    "residual_auroc2_matched": ("At matched probability", ".3f"),
    "significant": ("Seeds with p < 0.05", ".0%"),
    "top_error_true": ("Under the true class", ".3f"),
    "top_error_others": ("Under the others", ".3f"),
    "top_error_ratio": ("Ratio", ".3f"),
    "top_error_least": ("True class is nearest", ".1%"),
}
HEADINGS = {
    "experiment": "Condition",
    "epoch": "Epoch",
    "sigma": "σ",
    "network": "Network",
    "layer": "Layer",
    "reading": "Network",
}


def _means(
    name: str, title: str, rows: pd.DataFrame, by: Sequence[str], measures: Sequence[str], *, note: str = ""
) -> Table:
    """The mean and SD over seeds, with a row for each value of the columns `by`."""
    cells = []
    for keys, seeds in rows.groupby(list(by), sort=False) if len(rows) else ():
        means, sds = seeds[list(measures)].mean(skipna=False), seeds[list(measures)].std(skipna=False)
        numbers = [Number(means[each], COLUMNS[each][1], sd=sds[each]) for each in measures]
        cells.append([*map(label, keys), *numbers])
    header = [*(HEADINGS[each] for each in by), *(COLUMNS[each][0] for each in measures)]
    return Table(name, title, header, cells, note, labels=len(by))


def _over_epochs(readings: pd.DataFrame, losses: pd.DataFrame) -> list[Table]:
    quiet = readings[(readings["sigma"] == 0) & readings["as_run"]].set_index(["epoch", "seed"])
    c1, c4 = quiet[quiet["condition"] == "c1"], quiet[quiet["condition"] == "c4"]
    control = ["softmax_accuracy", "softmax_auroc2", "accuracy_lead", "auroc2_lead"]
    leads = (c1[control[:2]] - c4[control[:2]]).set_axis(control[2:], axis=1)
    c4 = c4.join(leads)
    parts = ["energy_loss", "alignment_loss", "readout_loss"]
    c1 = c1.join(losses[losses["condition"] == "c1"].set_index(["epoch", "seed"])[parts])
    note = (
        "Means over the epoch's batches. The generative loss is the settled energy, the alignment loss draws "
        "the forward pass towards the settled latents, and the readout loss is on the logits."
    )
    return [
        _means("c1", "C1. Standard PC", c1, ["epoch"], SCORES),
        _means("losses", "C1. Training losses", c1, ["epoch"], parts, note=note),
        _means("c4", "C4. The backpropagation control", c4, ["epoch"], control),
    ]


def _final(readings: pd.DataFrame) -> list[Table]:
    final = readings[readings["final"]].set_index(["sigma", "seed"])
    c3, c5, c6 = (final[final["condition"] == name] for name in ("c3", "c5", "c6"))
    c6 = c6.assign(probe_lead=c6["probe_auroc2"] - c5["probe_auroc2"][c5["as_run"]].reindex(c6.index))
    probed = final[final["as_run"] & final["probe_accuracy"].notna()]
    by_margin = [name for name in SCORES if name != "delta_as_written"]  # In C5 and C6, that is Δ itself.
    note = (
        "The probe does not settle. In the paper's script, its energy includes softmax's own cross-entropy."
    )
    return [
        _means("final", "The final networks", probed, ["experiment", "sigma"], SCORES),
        _means("c3", "C3. Backpropagation with a post hoc decoder", c3, ["reading"], SCORES, note=note),
        _means("c5", "C5. Training with noise", c5, ["sigma"], ["movement", *by_margin]),
        _means("c6", "C6. MCPC", c6, ["sigma"], [*by_margin, "probe_lead"]),
    ]


def _settling(settling: pd.DataFrame) -> list[Table]:
    names = ["movement", "gradient", "squared_shift", "relative_movement"]
    layers = pd.wide_to_long(settling, names, ["network", "seed"], "layer", sep="_")[names]
    layers = layers.add_prefix("layer_").sort_index()
    note = (
        "With the true class clamped. The paper says that it measured a trained network; its public script "
        "measures an untrained one on 8 images of noise."
    )
    energies = ["energy_before", "energy_after", "energy_drop"]
    return [
        _means("c2", "C2. What settling does", layers, ["network", "layer"], list(layers), note=note),
        _means("energy", "C2. Energy per image", settling, ["network"], energies),
    ]


def _decomposition(parts: pd.DataFrame, layers: pd.DataFrame) -> list[Table]:
    parts = parts.assign(significant=parts["residual_p"] < 0.05)
    fit = ["slope", "intercept", "r_squared", "r_squared_top_two"]
    fit += ["residual_auroc2", "residual_auroc2_matched", "significant"]
    fit_note = (
        "The energy margin regressed on the log-softmax margin between the probe's two best classes. The "
        "paper's proposition has a slope of 1. The residual is scored on the probe's correctness: over all "
        "pairs of images, and over those in the same tenth of softmax's probability of the probe's class, "
        "which the p value tests against ½."
    )
    shares = ["energy", "energy_share", "margin", "margin_share"]
    shares_note = (
        "The settled energy of the probe's best class, and its margin over the second. "
        "The paper puts its residual in the layers below the top."
    )
    errors = ["top_error_true", "top_error_others", "top_error_ratio", "top_error_least"]
    errors_note = "How far a class's top-down prediction is from the top hidden layer, before settling."
    as_run = parts[~parts["reading"].str.contains("without")]
    return [
        _means("regression", "The decomposition", parts, ["reading"], fit, note=fit_note),
        _means("layers", "C1's energy by layer", layers, ["layer"], shares, note=shares_note),
        _means("a5", "Assumption A5", as_run, ["reading"], errors, note=errors_note),
    ]


def study_tables(tables: Mapping[str, pd.DataFrame]) -> list[Table]:
    """Those that the study's conditions give, in the order for reading."""
    readings, parts = (
        tables[name].assign(reading=tables[name]["reading"].str.capitalize())
        for name in ("readings", "decomposition")
    )
    found = [*_over_epochs(readings, tables["losses"]), *_final(readings)]
    if len(tables["settling"]):
        found += _settling(tables["settling"])
    order = ["final", "c1", "losses", "c2", "energy", "c3", "c4", "c5", "c6"]
    found.sort(key=lambda table: order.index(table.name))
    return [table for table in (*found, *_decomposition(parts, tables["layers"])) if table.rows]
