"""The robustness table, for readers."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from pcprobe.analysis.robustness_variants import LEVELS, SHARE
from pcprobe.report.document import Cell, Number, Table
from pcprobe.report.text import capital, statement

READINGS = {"supports": "Interval supports", "inconclusive": "Inconclusive", "opposes": "Opposes"}
FEW_SEEDS = 10
ESTIMATE = "Estimate, resampling seeds and images"
Row = dict[Any, Any]


def _form(row: Row) -> str:
    if row["claim"] == SHARE:
        return ".0%"
    return ".2f" if row["ratio"] else "+.3f"


def estimate(row: Row) -> Number:
    if row["interval"] == "invariant":
        return Number(None, missing="0 by construction")
    return Number(row["estimate"], _form(row), interval=(row["low"], row["high"]))


def variants_of(table: pd.DataFrame, claim: str) -> list[Row]:
    """A claim's rows, the plan's first. `changes` maps each choice that differs to its level in words."""
    rows = table[table["claim"] == claim].fillna({"outcome": "", "reason": ""}).to_dict("records")
    for row in rows:
        changed = [choice for choice in LEVELS if pd.notna(row[choice]) and row[choice] != rows[0][choice]]
        row["changes"] = {choice: LEVELS[choice][row[choice]] for choice in changed}
    return rows


def _claims(table: pd.DataFrame) -> Iterator[tuple[str, list[Row]]]:
    return ((capital(claim), variants_of(table, claim)) for claim in table["claim"].unique())


def _name(row: Row) -> str:
    return capital(", ".join(row["changes"].values())) or "None"


def _count(rows: list[Row], column: str, value: str) -> int:
    return sum(row[column] == value for row in rows)


def overview(table: pd.DataFrame) -> Table:
    lines: list[list[Cell]] = []
    for _, rows in _claims(table):
        own, values = rows[0], pd.Series([row["estimate"] for row in rows], dtype=float)
        holds = None if own["claim"] == SHARE else _count(rows, "outcome", "holds")
        readings = [_count(rows, "interval", reading) for reading in READINGS]
        counts = [len(rows), holds, *readings, len(rows) - sum(readings)]
        span = [Number(value, _form(own)) for value in (own["estimate"], values.min(), values.max())]
        lines.append([statement(own), *span, *(Number(count, "d", missing="no test") for count in counts)])
    note = (
        "“Rule holds” counts the variants that pass the plan's own test or threshold, which treats the "
        "images as fixed. The last four columns say where the interval that resamples seeds and images lies. "
        "Variants share their data, so they are not independent evidence."
    )
    if table["seeds"].min() < FEW_SEEDS:
        note += " With so few seeds, the intervals are too narrow."
    header = ["Claim", "As planned", "Lowest", "Highest", "Variants", "Rule holds", *READINGS.values()]
    return Table("robustness", "All variants (post hoc)", [*header, "No interval"], lines, note)


def _variants_table(name: str, title: str, rows: list[Row]) -> Table:
    lines: list[list[Cell]] = []
    for row in rows:
        outcome = "; ".join(filter(None, (row["outcome"], row["reason"])))
        lines.append([_name(row), estimate(row), Number(row["p_adjusted"], ".2g", missing=""), outcome])
    return Table(
        name,
        title,
        ["Changes from the plan", ESTIMATE, "p", "The plan's rule"],
        lines,
        "Each p is after the plan's correction, if it has one.",
        folded=True,
    )


def one_at_a_time(table: pd.DataFrame) -> list[Table]:
    """Claims that the same choices affect share a table."""
    alike: dict[tuple[str, ...], dict[str, list[Cell]]] = {}
    order = ["None", *(capital(name) for levels in LEVELS.values() for name in levels.values())]
    for claim, rows in _claims(table):
        single = {_name(row): row for row in rows if len(row["changes"]) <= 1}
        names = tuple(name for name in order if name in single)
        alike.setdefault(names, {})[claim] = [estimate(single[name]) for name in names]
    note = "Every other choice is the plan's. The intervals resample seeds and images."
    return [
        Table(
            f"one-change{n}",
            f"One change at a time (post hoc): {', '.join(columns)}",
            ["Change", *columns],
            list(zip(names, *columns.values(), strict=True)),
            note,
        )
        for n, (names, columns) in enumerate(alike.items(), 1)
    ]


def every_variant(table: pd.DataFrame) -> list[Table]:
    return [
        _variants_table(
            f"variants-{claim.lower().replace(' ', '-')}",
            f"{claim}: all {len(rows)} variants (post hoc)",
            rows,
        )
        for claim, rows in _claims(table)
    ]


def by_baseline(rows: list[Row]) -> str:
    """A warning if the plan's rule gives another answer when only softmax's confidence score is changed."""
    tried = [row for row in rows if set(row["changes"]) <= {"baseline"} and row["outcome"] != "undefined"]
    holds = _count(tried, "outcome", "holds")
    if 0 < holds < len(tried):
        return f"Changes with the baseline: it holds against {holds} of {len(tried)}."
    return ""


def in_words(rows: list[Row]) -> str:
    """How a claim fares across its variants."""
    if not rows:
        return ""
    holds = _count(rows, "outcome", "holds")
    text = f"Post hoc, the rule holds in {holds} of {len(rows)} variants of the analysis"
    if undefined := _count(rows, "outcome", "undefined"):
        text += f" and is undefined in {undefined}"
    return (
        f"{text}. The interval that resamples seeds and images supports the claim in "
        f"{_count(rows, 'interval', 'supports')} and opposes it in {_count(rows, 'interval', 'opposes')}."
    )
