"""A document in each format, read back by a parser of that format."""

import csv
import html
import io
import re
import shutil
import subprocess

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from pcprobe.report.columns import bands
from pcprobe.report.document import Document, Number, Paragraph, Section, Table, Term
from pcprobe.report.escaping import for_markdown
from pcprobe.report.glossary import explained
from pcprobe.report.writers import as_csv, as_latex, as_markdown

MARKDOWN = MarkdownIt("commonmark").enable(["table", "strikethrough"])
TABLE = Table(
    "t",
    "Δ & more",
    ["Condition", "Δ", "Share", "Movement"],
    [
        [
            "a_b",
            Number(-0.08215, "+.3f", sd=0.009),
            Number(0.64, ".0%", interval=(0.5, 0.75)),
            Number(4e-5, ".2e"),
        ],
        ["c", Number(float("nan")), Number(1.0, ".0%"), Number(None, missing="below resolution")],
    ],
)


def test_csv_has_one_unrounded_number_in_each_cell():
    found = pd.read_csv(io.BytesIO(as_csv(TABLE, "A notice")))
    numbers = {
        "Δ": -0.08215,
        "Δ SD": 0.009,
        "Share": 0.64,
        "Share from": 0.5,
        "Share to": 0.75,
        "Movement": 4e-5,
    }
    assert found.select_dtypes("number").iloc[0].to_dict() == numbers
    assert found.iloc[1].dropna().to_dict() == {
        "Condition": "c",
        "Δ note": "undefined",
        "Share": 1,
        "Movement note": "below resolution",
        "Notice": "A notice",
    }


@pytest.mark.parametrize(
    "text", ["=1+1", "+a", "-a", "@SUM(A1)", "\t =a", "\r=a", "1e5", "007", "2024-01", "true"]
)
def test_a_spreadsheet_neither_runs_nor_converts_text(text):
    content = as_csv(Table("t", "", [text, "b"], [[text, Number(-1.5)]]), notice=text)
    marked = "'" + text.strip()
    assert list(csv.reader(io.StringIO(content.decode("utf-8-sig")))) == [
        [marked, "b", "Notice"],
        [marked, "-1.5", marked],
    ]


def test_latex_has_numbers_in_math_mode():
    source = as_latex(TABLE)
    assert r"a\_b & $-0.082$ & $0.009$ & $64\%$ & $50\%$ & $75\%$ & $4.00 \times 10^{-5}$ \\" in source
    assert r"\caption{$\Delta$ \& more.}" in source and source.isascii()


@pytest.mark.skipif(not (shutil.which("pdflatex") and shutil.which("pdftotext")), reason="needs LaTeX")
def test_latex_prints_users_text_as_text(tmp_path):
    rows = [[text, Number(1)] for text in ("a", r"[2pt] \input{missing} 5% #1 $x$ & y", "* ^ ~ < > |")]
    source = as_latex(Table("t", r"\end{document}", ["Name }", "AUROC₂"], rows), notice="{")
    (tmp_path / "t.tex").write_text(
        rf"\documentclass{{article}}\usepackage{{longtable}}\begin{{document}}{source}\end{{document}}"
    )
    subprocess.run(["pdflatex", "-halt-on-error", "t.tex"], cwd=tmp_path, check=True, capture_output=True)
    printed = subprocess.check_output(["pdftotext", "t.pdf", "-"], cwd=tmp_path, text=True)
    assert {"[2pt]", r"\input{missing}", "5%", "#1", "$x$", "&"} <= set(printed.split())


def test_markdown_puts_a_spread_beside_its_value():
    text = as_markdown(Document("T", "s", None, [Section("a", "A", [TABLE])]))
    cells = re.findall(r"<td.*?>(.*?)</td>", MARKDOWN.render(text))
    assert cells == [
        "a_b",
        "−0.082 (0.009)",
        "64% [50%, 75%]",
        "4.00e-05",
        "c",
        "undefined",
        "100%",
        "below resolution",
    ]


@given(st.text("ab <>[]()!*_`\\|&#;:~/$\n", max_size=20))
def test_markdown_escapes_everything(text):
    cell = MARKDOWN.render(f"| x {for_markdown(text)} |\n| --- |").split("<th>")[1].split("</th>")[0]
    assert "<" not in cell and html.unescape(cell).split() == ["x", *text.split()]


@given(st.integers(1, 40), st.integers(1, 2))
def test_bands_lose_no_column_and_each_names_its_rows(count, labels):
    names, header = ["Condition", "Seed"][:labels], [f"Layer {n}" for n in range(count)]
    table = Table("t", "", names + header, [names + [Number(1e-5, ".2e", sd=1e-6)] * count], labels=labels)
    headings = [[column.heading for column in band] for band in bands(table)]
    assert all(band[:labels] == names for band in headings)
    assert [heading for band in headings for heading in band[labels:]] == header


def test_a_term_is_explained_once_where_it_is_first_used():
    terms = [Term("bpc", "It has a gate."), Term("bpc-moving", "."), Term("Gate", "."), Term("Unused", ".")]
    blocks = [Paragraph("Investigate bpc-moving."), Paragraph("Then bpc."), Paragraph("bpc and its gate")]
    ((_, found),) = explained(Document("T", "s", None, [Section("a", "A", blocks)], terms))
    assert [[term.name for term in used] for _, used in found] == [["bpc-moving"], ["bpc", "Gate"], []]
