"""Write every table as Markdown."""

from typing import Any

from pcprobe.pipeline.job import Work
from pcprobe.report.writers import as_markdown
from pcprobe.studies.probe.report.document import tables_document


def build(work: Work) -> dict[str, Any]:
    return {"text": as_markdown(tables_document(work.settings, work.tables()))}
