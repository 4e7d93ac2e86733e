"""A document as one self-contained page or as Markdown, and a table as CSV or LaTeX."""

import base64
import csv
import io
import re
from collections.abc import Mapping
from typing import Any

import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined, select_autoescape
from PIL import Image

from pcprobe.report.columns import bands, columns, lines, sd_form, shown
from pcprobe.report.document import Cell, Document, Table
from pcprobe.report.escaping import for_latex, for_markdown, for_spreadsheet
from pcprobe.report.glossary import explained
from pcprobe.report.text import interval, number


def as_html(document: Document, files: Mapping[str, bytes]) -> str:
    """`files` has each figure's `<name>.png` and `<name>.pdf`. It has no scripts and works offline."""
    return TEMPLATES.get_template("page.html").render(document=document, files=files)


def as_markdown(document: Document, figure_folder: str = "../figures") -> str:
    return TEMPLATES.get_template("report.md").render(document=document, figure_folder=figure_folder)


def as_latex(table: Table, notice: str | None = None) -> str:
    title = re.sub(r"^Table \d+\. ", "", table.title)  # LaTeX numbers its tables itself.
    return TEMPLATES.get_template("table.tex").render(table=table, title=title, notice=notice)


def _spreadsheet_value(cell: Cell) -> Any:
    if isinstance(cell, str) or pd.isna(cell.value):
        return None
    return int(cell.value) if cell.form.endswith("d") else float(cell.value)


def as_csv(table: Table, notice: str | None = None) -> bytes:
    """Numbers are not rounded. Words that stand in for one move to a column of their own."""
    found: list[tuple[str, list[Any]]] = []
    for column in columns(table):
        cells = column.parts[0].cells
        words = [for_spreadsheet(shown(cell)) if _spreadsheet_value(cell) is None else "" for cell in cells]
        if not column.numeric:
            found.append((column.heading, words))
            continue
        for part in column.parts:
            found.append((f"{column.heading} {part.name}", [_spreadsheet_value(cell) for cell in part.cells]))
        if any(words):
            found.append((f"{column.heading} note", words))
    if notice:
        found.append(("Notice", [for_spreadsheet(notice)] * len(table.rows)))
    buffer = io.StringIO()
    writer = csv.writer(buffer)
    writer.writerow(for_spreadsheet(heading) for heading, _ in found)
    writer.writerows(zip(*(values for _, values in found), strict=True))
    return buffer.getvalue().encode("utf-8-sig")  # Without the mark, Excel misreads Δ.


def _markdown_cell(cell: Cell) -> str:
    if isinstance(cell, str) or pd.isna(cell.value):
        return for_markdown(shown(cell))
    text = number(cell.value, cell.form)
    if pd.notna(cell.sd):
        text += f" ({number(cell.sd, sd_form(cell.form))})"
    if cell.interval:
        text += " " + interval(cell.interval[0], cell.interval[1], cell.form)
    return text.strip()


def _latex_cell(cell: Cell) -> str:
    if isinstance(cell, str) or pd.isna(cell.value):
        return for_latex(shown(cell))
    digits = re.sub(r"e(.*)", lambda power: rf" \times 10^{{{int(power[1])}}}", shown(cell))
    return "$" + digits.replace("%", r"\%").replace("inf", r"\infty") + "$"


def _data_url(content: bytes | str, media_type: str) -> str:
    data = content.encode() if isinstance(content, str) else content
    return f"data:{media_type};base64,{base64.b64encode(data).decode()}"


def _inches(png: bytes) -> tuple[float, float]:
    """The size that a figure was drawn at."""
    with Image.open(io.BytesIO(png)) as image:
        dpi = image.info["dpi"][0]
        return round(image.width / dpi, 2), round(image.height / dpi, 2)


TEMPLATES = Environment(
    loader=PackageLoader("pcprobe.report"),
    autoescape=select_autoescape(["html"]),
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    keep_trailing_newline=True,
)
TEMPLATES.globals.update(explained=explained, bands=bands, lines=lines)
TEMPLATES.filters.update(
    kind=lambda block: type(block).__name__,
    in_words=lambda verdict: verdict.replace("_", " "),
    shown=shown,
    as_csv=as_csv,
    as_latex=as_latex,
    data_url=_data_url,
    inches=_inches,
    md=for_markdown,
    md_cell=_markdown_cell,
    tex=for_latex,
    tex_cell=_latex_cell,
)
