"""The six conditions' verdicts, tables and figures, as a page and as Markdown."""

from typing import Any

from pcprobe.files import read_json
from pcprobe.pipeline.inputs import input_figures, input_tables
from pcprobe.pipeline.job import Work
from pcprobe.report.writers import as_html, as_markdown
from pcprobe.studies.six_conditions.document import document


def build(work: Work) -> dict[str, Any]:
    verdicts = read_json(work.inputs["verdicts"])
    report = document(verdicts | work.settings, verdicts, input_tables(work))
    return {"page": as_html(report, input_figures(work)), "text": as_markdown(report)}
