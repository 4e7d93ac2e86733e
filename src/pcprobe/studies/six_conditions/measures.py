"""From the per-image tables of the runs to a row per seed."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd

from pcprobe.analysis.readouts import probe_against_softmax
from pcprobe.confidence.readouts.base import Outputs, by_class, numbered_columns
from pcprobe.studies.six_conditions.decomposition import decomposition, layer_shares
from pcprobe.studies.six_conditions.predictions import TRAINED_BY_PC

Row = dict[str, Any]


def output_term(readouts: pd.DataFrame) -> float:
    """The cross-entropy of a one-hot clamp with itself: a constant that the paper's energies include."""
    classes = len(numbered_columns(readouts, "logit"))
    return float(np.log(np.e + classes - 1) - 1)


def settling(dissection: pd.DataFrame, constant: float) -> Iterator[Row]:
    """`script_energy_*` is as the paper's script prints it: summed over images, with the output term."""
    for network, rows in dissection.groupby("network"):
        row: Row = {"network": network}
        means = {name: by_class(rows, name).mean(0) for name in ("movement", "gradient", "squared_shift")}
        means["relative_movement"] = np.sqrt(means["squared_shift"] / by_class(rows, "squared_size").mean(0))
        for name, layers in means.items():
            row |= {f"{name}_{n}": value for n, value in enumerate(layers, 1)}
            row |= {f"{name}_least": layers.min(), f"{name}_most": layers.max()}
        for when in ("before", "after"):
            row[f"energy_{when}"] = rows[f"energy_{when}"].to_numpy(float).mean()
            if network == "untrained on noise":
                row[f"script_energy_{when}"] = len(rows) * (row[f"energy_{when}"] + constant)
        drop = row["energy_before"] - row["energy_after"]
        yield row | {
            "energy_drop": drop / row["energy_before"],
            "script_energy_drop": drop / (row["energy_before"] + constant),
        }


def measure(design: Mapping[str, Any], read: Callable[[str], pd.DataFrame]) -> dict[str, pd.DataFrame]:
    """`read` gives the table `<run>/<name>`."""
    rows: dict[str, list[Row]] = {
        name: [] for name in ("readings", "losses", "settling", "layers", "decomposition")
    }
    for run in design["runs"]:
        condition, readouts = run["condition"], read(f"{run['name']}/readouts")
        identity = {"experiment": condition.upper(), "condition": condition, "seed": run["seed"]}
        for reading in design["readings"][condition]:
            images = readouts[readouts["reading"] == reading["reading"]]
            scores = probe_against_softmax(Outputs(images), design["softmax"][condition])
            scores["movement"] = max(by_class(images, "movement_label").mean(0), default=np.nan)
            rows["readings"].append(identity | reading | scores)
            if "probe_margin" in images and reading["final"] and not reading["sigma"]:
                rows["decomposition"].append(
                    identity | {"reading": reading["reading"]} | decomposition(images)
                )
        history = read(f"{run['name']}/history").filter(regex=r"^(epoch|.*_loss)$")
        if condition in TRAINED_BY_PC:
            history["script_energy_loss"] = history["energy_loss"] + output_term(readouts)
        rows["losses"] += [identity | row for row in history.to_dict("records")]
        if condition == "c1" and "predictions" not in design:
            dissection = read(f"{run['name']}/dissection")
            rows["settling"] += [
                identity | {"experiment": "C2"} | row for row in settling(dissection, output_term(readouts))
            ]
            rows["layers"] += [identity | row for row in layer_shares(dissection).to_dict("records")]
    tables = {name: pd.DataFrame(each) for name, each in rows.items()}
    readings = tables["readings"]
    summary = readings[readings["final"] & readings["as_run"] & readings["probe_accuracy"].notna()]
    return tables | {"summary": summary.drop(columns=["final", "as_run"])}
