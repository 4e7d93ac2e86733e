"""Write every table as Markdown."""

from typing import Any

from pcprobe.pipeline.inputs import input_tables
from pcprobe.pipeline.job import Work
from pcprobe.report.markdown import markdown


def build(work: Work) -> dict[str, Any]:
    return {"text": markdown(input_tables(work), work.settings)}
