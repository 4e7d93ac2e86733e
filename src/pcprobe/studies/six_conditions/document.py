"""The six conditions' tables and verdicts, for readers."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from pcprobe.report.claims import claim_card
from pcprobe.report.comparison import comparison_section
from pcprobe.report.document import Block, Document, Figure, Paragraph, Section, Table
from pcprobe.report.record import record_section
from pcprobe.report.text import mean_and_sd
from pcprobe.studies.probe.report.tables import FORMS, MEASURES_IN_WORDS

PAPER = "K-Way Energy Probes for Metacognition Reduce to Softmax in Discriminative Predictive Coding Networks"
COLUMNS = FORMS | {
    "movement": ("Largest layer's movement", ".2e"),
    "energy_loss": ("Generative loss", ".3f"),
    "alignment_loss": ("Alignment loss", ".2e"),
    "readout_loss": ("Readout loss", ".3f"),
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
SCORES = ("softmax_accuracy", "probe_accuracy", "softmax_auroc2", "probe_auroc2", "delta", "delta_as_written")
CAPTIONS = {
    "figure1": "Figure 1. Both readouts as C1 trains, and C4's softmax. Thick lines are means of the seeds.",
    "figure2": "Figure 2. C5's probe as noise is added to its settling. Softmax does not settle.",
    "figure3": "Figure 3. Δ as run in each final network. A point is a seed, and bars are means.",
}
FIGURE_AFTER = {"summary": "figure3", "c1": "figure1", "c5": "figure2"}


def definitions(images: int) -> str:
    return (
        f"{MEASURES_IN_WORDS} Softmax confidence “as written” is the largest probability minus the second. "
        "“As run” it is that in C5 and C6, and the largest probability in the others. Tables give the mean "
        f"(SD) over seeds, on the first {images:,} test images."
    )


def _table(title: str, note: str, rows: pd.DataFrame, by: Mapping[str, str], *measures: str) -> Table:
    """A row for each value of the columns in `by`, which maps them to their headings."""
    cells = [
        [
            *(key if isinstance(key, str) else f"{key:g}" for key in keys),
            *(
                mean_and_sd(group[m].mean(skipna=False), group[m].std(skipna=False), COLUMNS[m][1])
                for m in measures
            ),
        ]
        for keys, group in rows.groupby(list(by), sort=False)
    ]
    return Table(title, note, [*by.values(), *(COLUMNS[m][0] for m in measures)], cells, len(by))


def _named(rows: pd.DataFrame) -> pd.DataFrame:
    return rows.assign(name=rows["reading"].str.capitalize())


def _condition_tables(readings: pd.DataFrame, losses: pd.DataFrame) -> dict[str, Table]:
    final, quiet = readings[readings["final"]], readings[(readings["sigma"] == 0) & readings["as_run"]]
    c1, c4 = (quiet[quiet["condition"] == name].set_index(["epoch", "seed"]) for name in ("c1", "c4"))
    c3, c5, c6 = (
        final[final["condition"] == name].set_index(["sigma", "seed"]) for name in ("c3", "c5", "c6")
    )
    c4["accuracy_lead"] = c1["softmax_accuracy"] - c4["softmax_accuracy"]
    c4["auroc2_lead"] = c1["softmax_auroc2"] - c4["softmax_auroc2"]
    c6["probe_lead"] = c6["probe_auroc2"] - c5["probe_auroc2"][c5["as_run"]]
    c1 = c1.join(losses[losses["condition"] == "c1"].set_index(["epoch", "seed"]).filter(like="_loss"))
    epoch, sigma = {"epoch": "Epoch"}, {"sigma": "σ"}
    summary = final[final["as_run"] & final["probe_accuracy"].notna()]
    return {
        "summary": _table("The final networks", "", summary, {"experiment": "Condition"} | sigma, *SCORES),
        "c1": _table("C1. Standard PC", "", c1, epoch, *SCORES),
        "losses": _table(
            "C1. Training losses",
            "Means over the epoch's batches. The generative loss is the settled energy.",
            c1,
            epoch,
            "energy_loss",
            "alignment_loss",
            "readout_loss",
        ),
        "c3": _table(
            "C3. Backpropagation with a post hoc decoder",
            "The probe does not settle. As run, its energy includes softmax's own cross-entropy.",
            _named(c3),
            {"name": "Energy"},
            *SCORES,
        ),
        "c4": _table(
            "C4. The backpropagation control",
            "",
            c4,
            epoch,
            "softmax_accuracy",
            "softmax_auroc2",
            "accuracy_lead",
            "auroc2_lead",
        ),
        "c5": _table("C5. Langevin training", "", c5, sigma, "movement", *SCORES[:-1]),
        "c6": _table("C6. MCPC", "", c6, sigma, *SCORES[:-1], "probe_lead"),
    }


def _settling_tables(settling: pd.DataFrame) -> dict[str, Table]:
    names = ["movement", "gradient", "squared_shift", "relative_movement"]
    layers = (
        pd.wide_to_long(settling, names, ["network", "seed"], "layer", sep="_")[names]
        .add_prefix("layer_")
        .sort_index()
    )
    note = (
        "With the label clamped. The paper says that it measured a trained network; its public script "
        "measures an untrained one on 8 images of noise."
    )
    return {
        "c2": _table(
            "C2. What settling does", note, layers, {"network": "Network", "layer": "Layer"}, *layers
        ),
        "energy": _table(
            "C2. Energy per image",
            "",
            settling,
            {"network": "Network"},
            "energy_before",
            "energy_after",
            "energy_drop",
        ),
    }


def _decomposition_tables(parts: pd.DataFrame, layers: pd.DataFrame) -> dict[str, Table]:
    parts, by = _named(parts).assign(significant=parts["residual_p"] < 0.05), {"name": "Network"}
    regression = (
        "The energy margin regressed on the log-softmax margin between the probe's two best classes. The "
        "paper's proposition has a slope of 1. The residual is scored on the probe's correctness: over all "
        "pairs of images, and over those in the same tenth of softmax's probability of the probe's class, "
        "which the p value tests against ½."
    )
    shares = (
        "The settled energy of the probe's best class, and its margin over the second. "
        "The paper puts its residual in the layers below the top."
    )
    return {
        "regression": _table(
            "The decomposition",
            regression,
            parts,
            by,
            "slope",
            "intercept",
            "r_squared",
            "r_squared_top_two",
            "residual_auroc2",
            "residual_auroc2_matched",
            "significant",
        ),
        "layers": _table(
            "C1's energy by layer",
            shares,
            layers,
            {"layer": "Layer"},
            "energy",
            "energy_share",
            "margin",
            "margin_share",
        ),
        "a5": _table(
            "Assumption A5",
            "The top layer's error, d(h3, G3(class)), before settling.",
            parts[~parts["reading"].str.contains("without")],
            by,
            "top_error_true",
            "top_error_others",
            "top_error_ratio",
            "top_error_least",
        ),
    }


def study_tables(tables: Mapping[str, pd.DataFrame]) -> dict[str, Table]:
    found = _condition_tables(tables["readings"], tables["losses"]) | _settling_tables(tables["settling"])
    order = ("summary", "c1", "losses", "c2", "energy", "c3", "c4", "c5", "c6")
    return {name: found[name] for name in order} | _decomposition_tables(
        tables["decomposition"], tables["layers"]
    )


def document(
    about: Mapping[str, Any], verdicts: Mapping[str, Any], tables: Mapping[str, pd.DataFrame]
) -> Document:
    results: list[Block] = [Paragraph(definitions(about["images"]))]
    for name, table in study_tables(tables).items():
        results.append(table)
        if figure := FIGURE_AFTER.get(name):
            results.append(Figure(figure, CAPTIONS[figure]))
    sections = [
        Section("verdicts", "Verdicts", [claim_card(claim) for claim in verdicts["claims"]]),
        Section("results", "Tables and figures", results),
        comparison_section(tables["comparison"], PAPER),
        record_section(about, verdicts["provenance"]),
    ]
    return Document(about["title"], about["study"], about["notice"], sections, about["deviations"])
