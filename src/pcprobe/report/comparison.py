"""The paper beside ours, for readers."""

from decimal import Decimal
from typing import Any

import pandas as pd

from pcprobe.report.document import Block, Cell, Number, Paragraph, Section, Table

RULE = (
    "The paper's runs had other random numbers, so they can agree with ours only statistically. The expected "
    "range is where, going by our seeds, a study of the paper's size should land 95 times in 100. A figure "
    "is replicated if, allowing for its rounding, it lies in that range; up to one in twenty falls outside "
    "by chance. A verdict is replicated if it is the same. Test statistics are shown but not judged."
)
NOT_JUDGED = (
    "This study does not follow the paper's protocol in full, so the paper's figures are shown for "
    "orientation only, and none is judged replicated or not."
)


def _form(printed: str, more_digits: int) -> str:
    """The paper's own way of writing a figure."""
    text = printed.split(" to ")[0].removeprefix("< ")
    digits = Decimal(text.removesuffix("%")).as_tuple()
    if "e" in text or text.startswith("0.0000"):
        return f".{max(len(digits.digits) - 1, 2 * more_digits)}e"
    sign = "+" if text.startswith("+") else ""
    return f"{sign}.{more_digits - int(digits.exponent)}{'%' if text.endswith('%') else 'f'}"


def _cells(row: Any, judged: bool) -> list[Cell]:
    printed = row["printed"]
    form = "" if pd.isna(row["ours"]) else _form(printed, more_digits=1)
    one_number = pd.notna(row["published"]) and " to " not in printed
    cells: list[Cell] = [
        f"{row['label']} (§{row['section']})",
        Number(row["published"], _form(printed, more_digits=0)) if one_number else printed,
        row["ours_text"] or Number(row["ours"], form, interval=(row["low"], row["high"])),
    ]
    if not judged:
        return cells
    expected = [Number(row[end], form, missing="") for end in ("expected_low", "expected_high")]
    verdict = f"{row['verdict']}, far off" if row["beyond_limit"] else row["verdict"]
    return [*cells, *expected, verdict]


def comparison_tables(table: pd.DataFrame) -> list[Table]:
    judged = bool(table["verdict"].notna().any())
    header = ["Figure (section)", "Paper", "Ours, with its interval over seeds"]
    if judged:
        header += ["Expected from", "Expected to", "Verdict"]
    tables = []
    groups = table.fillna({"ours_text": "", "verdict": ""}).groupby("group", sort=False)
    for n, (title, rows) in enumerate(groups, 1):
        cells = [_cells(row, judged) for row in rows.to_dict("records")]
        counts = rows.loc[rows["verdict"] != "", "verdict"]
        tally = f": {(counts == 'replicated').sum()} of {len(counts)} replicated" if len(counts) else ""
        tables.append(Table(f"paper{n}", f"{title}{tally}", header, cells, folded=True))
    return tables


def outcome(table: pd.DataFrame) -> str | None:
    """Whether the paper replicated. None if the study is not one that can say."""
    verdicts = table["verdict"].dropna()
    agree, differ = (verdicts == "replicated").sum(), (verdicts == "differs").sum()
    if verdicts.empty:
        return None
    if agree == len(verdicts):
        return f"It replicated: all {agree} of its results that can be judged agree with ours."
    lead = "It replicated in part" if agree else "It did not replicate"
    undefined = len(verdicts) - agree - differ
    rest = f", {differ} differ and {undefined} are undefined" if undefined else f" and {differ} differ"
    return f"{lead}: of {len(verdicts)} results that can be judged, {agree} agree with ours{rest}."


def comparison_section(table: pd.DataFrame, remark: str, limit: float) -> Section:
    """`limit` is the one that published.yaml sets for accuracy and AUROC₂."""
    blocks: list[Block] = [Paragraph(NOT_JUDGED)]
    if said := outcome(table):
        far = (
            f"Apart from that rule, a mean accuracy or AUROC₂ is marked “far off” if it is more than "
            f"{limit:g} from the paper's. That is so for {table['beyond_limit'].sum() or 'none'} of them."
        )
        blocks = [Paragraph(f"{said} {RULE}"), Paragraph(far)]
    return Section("paper", "The paper beside ours", [*blocks, Paragraph(remark), *comparison_tables(table)])
