"""The paper beside ours, for readers."""

from decimal import Decimal
from typing import Any

import pandas as pd

from pcprobe.report.document import Paragraph, Section, Table
from pcprobe.report.text import interval, number


def _form(printed: str) -> str:
    """The paper's own way of writing the figure, with one more digit."""
    text = printed.split(" to ")[0].removeprefix("< ")
    sign = "+" if text.startswith("+") else ""
    if "e" in text or text.startswith("0.0000"):
        return ".2e"
    places = 1 - int(Decimal(text.removesuffix("%")).as_tuple().exponent)
    return f"{sign}.{places}{'%' if text.endswith('%') else 'f'}"


def _cells(row: Any, judged: bool) -> list[str]:
    form = "" if pd.isna(row["ours"]) else _form(row["printed"])
    paper = row["printed"]
    cells = [
        f"{row['label']} (§{row['section']})",
        "−" + paper[1:] if paper.startswith("-") else paper,
        row["ours_text"] or number(row["ours"], form),
        interval(row["low"], row["high"], form),
    ]
    if not judged:
        return cells
    verdict = f"{row['verdict']}, beyond the limit" if row["beyond_limit"] else row["verdict"]
    return [*cells, interval(row["expected_low"], row["expected_high"], form), verdict]


def comparison_tables(table: pd.DataFrame) -> list[Table]:
    judged = bool(table["verdict"].notna().any())
    header = ["Figure", "Paper", "Ours", "Our 95% interval"]
    if judged:
        header += ["Expected range", "Verdict"]
    groups = table.fillna({"ours_text": "", "verdict": ""}).groupby("group", sort=False)
    return [
        Table(
            str(title),
            "",
            header,
            [_cells(row, judged) for row in rows.to_dict("records")],
            folded=not judged,
        )
        for title, rows in groups
    ]


def comparison_section(table: pd.DataFrame, paper: str) -> Section:
    words = Paragraph(f"The paper is Cacioli, “{paper}”. {comparison_in_words(table)}")
    return Section("paper", "The paper beside ours", [words, *comparison_tables(table)])


def comparison_in_words(table: pd.DataFrame) -> str:
    verdicts = table["verdict"].dropna()
    if verdicts.empty:
        return (
            "This study does not follow the paper's protocol in full. The paper's figures are shown for "
            "orientation only, and none is judged replicated or not."
        )
    counts = {name: (verdicts == name).sum() for name in ("replicated", "differs", "undefined")}
    return (
        f"Of {len(verdicts)} figures and verdicts that can be judged: {counts['replicated']} replicated, "
        f"{counts['differs']} different, {counts['undefined']} undefined. A figure is replicated if, "
        "allowing for its rounding, it lies in the expected range: the 95% prediction interval, from our "
        "seeds, for a study of the paper's size. By chance alone, up to one in twenty falls outside. "
        "Test statistics are shown without a verdict. Condition means of accuracy and AUROC₂ that are beyond "
        f"the fixed limit on their distance from the paper's: {table['beyond_limit'].sum()}."
    )
