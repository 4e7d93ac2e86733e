"""Every table in one Markdown file."""

import re
from collections.abc import Mapping
from typing import Any

import pandas as pd

from pcprobe.report.comparison import comparison_in_words, comparison_sheets
from pcprobe.report.text import Sheet
from pcprobe.studies.probe.report.robustness import one_at_a_time, overview
from pcprobe.studies.probe.report.tables import definitions, study_sheets

# A bracket is harmless unless a link follows it, and so are < and > beside a space.
MARKUP = re.compile(r"[\\`*_|#~$&]|<(?! )|(?<! )>|\](?=[(\[:])")


def escaped(text: str) -> str:
    return MARKUP.sub(r"\\\g<0>", " ".join(text.split()))


def _sheet(sheet: Sheet) -> list[str]:
    rule = ["---" if n < sheet.labels else "--:" for n in range(len(sheet.header))]
    header, *rows = ([escaped(cell) for cell in row] for row in (sheet.header, *sheet.rows))
    table = "\n".join(f"| {' | '.join(row)} |" for row in (header, rule, *rows))
    return [f"### {escaped(sheet.title)}", escaped(sheet.note), table]


def markdown(tables: Mapping[str, pd.DataFrame], about: Mapping[str, Any]) -> str:
    sections = {"Results": (definitions(about["evaluation"]), list(study_sheets(tables).values()))}
    if (table := tables.get("robustness")) is not None:
        sections["Robustness (post hoc)"] = ("", [overview(table), *one_at_a_time(table)])
    return as_markdown(about, sections, tables.get("comparison"))


def as_markdown(
    about: Mapping[str, Any], sections: dict[str, tuple[str, list[Sheet]]], comparison: pd.DataFrame | None
) -> str:
    """`sections` maps each heading to its opening words and its sheets."""
    if comparison is not None:
        sections = sections | {
            "The paper beside ours": (comparison_in_words(comparison), comparison_sheets(comparison))
        }
    notice = about["notice"] and f"**Notice:** {escaped(about['notice'])}"
    blocks = [f"# {escaped(about['title'])}", f"Study {escaped(about['study'])}.", notice]
    for title, (words, sheets) in sections.items():
        blocks += [f"## {title}", escaped(words), *(block for sheet in sheets for block in _sheet(sheet))]
    return "\n\n".join(filter(None, blocks)) + "\n"
