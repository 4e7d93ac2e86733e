"""The six conditions' verdicts, tables and figures, as a page and as Markdown."""

from typing import Any

from pcprobe.files import read_json
from pcprobe.pipeline.inputs import input_images, input_tables
from pcprobe.pipeline.job import Work
from pcprobe.report.markdown import as_markdown
from pcprobe.report.render import render
from pcprobe.studies.six_conditions.sheets import (
    CAPTIONS,
    FIGURE_AFTER,
    cards,
    definitions,
    study_sheets,
    verdict_sheet,
)


def build(work: Work) -> dict[str, Any]:
    about, tables, verdicts = work.settings, input_tables(work), read_json(work.inputs["verdicts"])
    sheets, words = study_sheets(tables), definitions(about["images"])
    page = render(
        input_images(work),
        CAPTIONS,
        tables["comparison"],
        about=about,
        paper="K-Way Energy Probes for Metacognition Reduce to Softmax "
        "in Discriminative Predictive Coding Networks",
        definitions=words,
        cards=cards(verdicts),
        sheets=sheets,
        figure_after=FIGURE_AFTER,
        provenance=verdicts["provenance"],
        robustness=None,
    )
    sections = {"Results": (words, [verdict_sheet(verdicts), *sheets.values()])}
    return {"page": page, "text": as_markdown(about, sections, tables["comparison"])}
