"""Gather the verdicts, tables and figures in one page."""

from typing import Any

from pcprobe.files import read_json
from pcprobe.pipeline.job import Work
from pcprobe.report.writers import as_html
from pcprobe.studies.probe.report.document import whole_document


def build(work: Work) -> dict[str, Any]:
    reports = {name: read_json(work.inputs[name]) for name in work.settings["analysis"]["order"]}
    about = work.settings | read_json(work.inputs["review"])
    return {"page": as_html(whole_document(about, reports, work.tables()), work.figures())}
