"""Repeat the analyses under other definitions, post hoc."""

from typing import Any

import pandas as pd

from pcprobe.analysis.robustness import Robustness
from pcprobe.analysis.settings import Analysis
from pcprobe.analysis.tabulate import labelled
from pcprobe.pipeline.job import Work


def build(work: Work) -> dict[str, Any]:
    settings = work.settings
    tables: dict[str, dict[int, Any]] = {}
    for run in settings["runs"]:
        both = (pd.read_parquet(work.inputs[f"{run['name']}/{name}"]) for name in ("readouts", "movement"))
        tables.setdefault(run["condition"], {})[run["seed"]] = tuple(both)
    study = Robustness(tables, settings["clamps"], settings["images"], **settings["bootstrap"])
    table = study.table(Analysis(**settings["analysis"]), settings["temperature"])
    return {"robustness": labelled(table, settings)}
