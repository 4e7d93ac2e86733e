"""The RGP study's report, as a page and as Markdown."""

from typing import Any

from pcprobe.files import read_json
from pcprobe.pipeline.job import Work
from pcprobe.report.writers import as_html, as_markdown
from pcprobe.studies.rgp.report.page import document


def build(work: Work) -> dict[str, Any]:
    report = document(work.settings, read_json(work.inputs["verdicts"]), work.tables())
    return {
        "page": as_html(report, work.figures()),
        "report": as_markdown(report, figure_folder="figures"),
    }
