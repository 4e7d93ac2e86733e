"""Gather the verdicts, tables and figures in one page."""

from typing import Any

import pandas as pd

from pcprobe.artefacts.files import read_json
from pcprobe.artefacts.job import Work
from pcprobe.page.document import document


def build(work: Work) -> dict[str, Any]:
    inputs = work.inputs
    reports = {name: read_json(inputs[name]) for name in work.settings["order"]}
    tables = {name: pd.read_parquet(path) for name, path in inputs.items() if path.suffix == ".parquet"}
    images = {name: path.read_bytes() for name, path in inputs.items() if path.suffix == ".png"}
    return {"page": document(work.settings, reports, tables, images)}
