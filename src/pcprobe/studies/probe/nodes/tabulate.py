"""Tables 1–4, the energy split, movement and calibration."""

from typing import Any

import pandas as pd

from pcprobe.analysis.tabulate import calibration_table, condition_tables, labelled, temperature_tables
from pcprobe.files import read_json
from pcprobe.pipeline.job import Work


def build(work: Work) -> dict[str, Any]:
    inputs, conditions = work.inputs, work.settings["conditions"]
    tables = condition_tables(pd.read_parquet(inputs["summary"]), conditions)
    if unresolved := work.settings.get("unresolved_layers"):
        tables["movement"]["unresolved_layers"] = [unresolved.get(name, 0) for name in conditions]
    if "temperature" in inputs:
        tables |= temperature_tables(pd.read_parquet(inputs["temperature"]))
    if "sweep" in inputs:
        selected = read_json(inputs["selection"])["alpha_gen"]
        tables["calibration"] = calibration_table(pd.read_parquet(inputs["sweep"]), selected)
    return {name: labelled(table, work.settings) for name, table in tables.items()}
