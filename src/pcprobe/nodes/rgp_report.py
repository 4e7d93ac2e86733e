"""The RGP study's report, in Markdown."""

from typing import Any

from pcprobe.artefacts.files import read_json
from pcprobe.artefacts.job import Work
from pcprobe.nodes._tables import input_tables
from pcprobe.rgp.report.page import page


def build(work: Work) -> dict[str, Any]:
    return {"report": page(input_tables(work), read_json(work.inputs["verdicts"]), work.settings)}
