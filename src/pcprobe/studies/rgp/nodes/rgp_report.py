"""The RGP study's report, in Markdown."""

from typing import Any

from pcprobe.files import read_json
from pcprobe.pipeline.inputs import input_tables
from pcprobe.pipeline.job import Work
from pcprobe.studies.rgp.report.page import page


def build(work: Work) -> dict[str, Any]:
    return {"report": page(input_tables(work), read_json(work.inputs["verdicts"]), work.settings)}
