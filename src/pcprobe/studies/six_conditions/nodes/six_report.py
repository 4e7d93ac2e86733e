"""The six conditions' verdicts, tables and figures, as a page and as Markdown."""

from typing import Any

from pcprobe.files import read_json
from pcprobe.pipeline.job import Work
from pcprobe.report.writers import as_html, as_markdown
from pcprobe.studies.six_conditions.document import document


def build(work: Work) -> dict[str, Any]:
    verdicts = read_json(work.inputs["verdicts"])
    report = document(verdicts | work.settings, verdicts, work.tables())
    return {"page": as_html(report, work.figures()), "text": as_markdown(report)}
