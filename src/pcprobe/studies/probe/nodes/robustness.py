"""Repeat the analyses under other definitions, post hoc."""

from typing import Any

from pcprobe.analysis.robustness import Robustness
from pcprobe.analysis.settings import Analysis
from pcprobe.analysis.tabulate import labelled
from pcprobe.pipeline.job import Work


def build(work: Work) -> dict[str, Any]:
    settings = work.settings
    tables: dict[str, dict[int, Any]] = {}
    for run in settings["runs"]:
        movement = work.table(f"{run['name']}/movement")
        tables.setdefault(run["condition"], {})[run["seed"]] = (
            work.table(f"{run['name']}/readouts"),
            movement,
        )
    study = Robustness(
        tables,
        Analysis(**settings["analysis"]),
        settings["clamps"],
        settings["images"],
        evaluated=settings.get("evaluated_images"),
        summary=work.table("summary") if "summary" in work.inputs else None,
        **settings["bootstrap"],
    )
    return {"robustness": labelled(study.table(settings["temperature"]), settings)}
