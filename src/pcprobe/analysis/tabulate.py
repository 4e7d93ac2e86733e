"""The paper's tables, as means over seeds. One undefined seed makes its mean undefined."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from pcprobe.analysis.temperature import share_removed

DEFINITIONS = {"as run": "", "as written": "_as_written"}
"""The two definitions of softmax confidence, and the suffix of their columns."""
SOFTMAX = ["softmax_auroc2", "softmax_auroc2_as_written"]
GAPS = ["delta", "delta_as_written"]
ACCURACIES = ["softmax_accuracy", "probe_accuracy"]


def labelled(table: pd.DataFrame, label: dict[str, Any]) -> pd.DataFrame:
    """With the study's name, and its notice if it has one, in every row: they survive a copy to CSV."""
    return table.assign(**{key: label[key] for key in ("study", "notice") if label[key]})


def over_seeds(runs: pd.DataFrame, by: str, measures: Sequence[str]) -> pd.DataFrame:
    """A row per value of `by`, in order of appearance, with each measure's mean and `<measure>_sd`."""
    rows = []
    for value, group in runs.groupby(by, sort=False):
        row = {by: value, "seeds": len(group)}
        for name, values in group[list(measures)].astype(float).items():
            row |= {str(name): values.mean(skipna=False), f"{name}_sd": values.std(skipna=False)}
        rows.append(row)
    return pd.DataFrame(rows)


def condition_tables(summary: pd.DataFrame, conditions: Sequence[str]) -> dict[str, pd.DataFrame]:
    """Tables 1 and 2, the energy split, and movement by layer and clamp, in the order of `conditions`."""
    summary = summary.set_index("condition").loc[list(conditions)].reset_index()
    split = over_seeds(summary, "condition", ["generative_energy", "discriminative_energy"])
    split["ratio"] = split["generative_energy"] / split["discriminative_energy"].replace(0, np.nan)
    on_all_images = summary.filter(like="_test_accuracy").columns
    return {
        "table1": over_seeds(
            summary, "condition", [*on_all_images, *ACCURACIES, *SOFTMAX, "probe_auroc2", *GAPS]
        ),
        "table2": over_seeds(summary, "condition", ["logit_norm", "logit_margin", *SOFTMAX]),
        "energy_split": split,
        "movement": over_seeds(summary, "condition", list(summary.filter(regex="^movement(?!_images)"))),
    }


def temperature_tables(ablation: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """Table 3, with a row per definition of softmax confidence, and table 4."""
    measures = ["temperature", *SOFTMAX, "probe_auroc2", *GAPS, "logit_norm"]
    means = over_seeds(ablation, "kind", measures).set_index("kind")
    original, matched = means.loc["original"], means.loc["matched"]
    rows = [
        {
            "definition": definition,
            "seeds": int(original["seeds"]),
            "temperature": matched["temperature"],
            "softmax_auroc2": original[f"softmax_auroc2{suffix}"],
            "softmax_auroc2_rescaled": matched[f"softmax_auroc2{suffix}"],
            "probe_auroc2": original["probe_auroc2"],
            "delta": original[f"delta{suffix}"],
            "delta_rescaled": matched[f"delta{suffix}"],
            "gap_removed": matched[f"delta{suffix}"] - original[f"delta{suffix}"],
            "share_removed": share_removed(ablation, f"delta{suffix}"),
        }
        for definition, suffix in DEFINITIONS.items()
    ]
    sweep = over_seeds(ablation[ablation["kind"] == "sweep"], "temperature", measures[1:])
    return {"table3": pd.DataFrame(rows).assign(post_hoc=True), "table4": sweep.assign(post_hoc=True)}


def calibration_table(sweep: pd.DataFrame, selected: float) -> pd.DataFrame:
    table = over_seeds(sweep, "alpha_gen", [*ACCURACIES, "energy_margin"])
    return table.assign(selected=table["alpha_gen"] == selected)
