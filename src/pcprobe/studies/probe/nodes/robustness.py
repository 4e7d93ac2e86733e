"""Repeat the analyses under other definitions, post hoc."""

from typing import Any

from pcprobe.analysis.robustness import Robustness
from pcprobe.analysis.settings import Analysis
from pcprobe.analysis.tabulate import labelled
from pcprobe.pipeline.job import Work
from pcprobe.studies.probe.nodes._runs import evaluated_readouts


def build(work: Work) -> dict[str, Any]:
    settings = work.settings
    tables: dict[str, dict[int, Any]] = {}
    for run in settings["runs"]:
        movement = work.table(f"{run['name']}/movement")
        tables.setdefault(run["condition"], {})[run["seed"]] = (evaluated_readouts(work, run), movement)
    analysis = Analysis(**settings["analysis"])
    study = Robustness(tables, analysis, settings["clamps"], settings["images"], **settings["bootstrap"])
    return {"robustness": labelled(study.table(settings["temperature"]), settings)}
