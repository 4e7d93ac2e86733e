"""The RGP study's report, in Markdown."""

from typing import Any

import pandas as pd

from pcprobe.artefacts.files import read_json
from pcprobe.artefacts.job import Work
from pcprobe.rgp.report.page import page


def build(work: Work) -> dict[str, Any]:
    tables = {name: pd.read_parquet(path) for name, path in work.inputs.items() if name != "verdicts"}
    return {"report": page(tables, read_json(work.inputs["verdicts"]), work.settings)}
