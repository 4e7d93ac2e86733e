"""The robustness table, for readers."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from pcprobe.analysis.robustness_variants import LEVELS, SHARE
from pcprobe.report.document import Table
from pcprobe.report.text import UNDEFINED, capital, interval, number, p_value, statement

READINGS = ("supports", "inconclusive", "opposes")
FEW_SEEDS = 10


def _form(row: Any) -> str:
    return ".0%" if row["claim"] == SHARE else ".2f" if row["ratio"] else "+.3f"


def estimate(row: Any) -> str:
    if row["interval"] == "invariant":
        return "0 by construction"
    return f"{number(row['estimate'], _form(row))} {interval(row['low'], row['high'], _form(row))}".strip()


def _claims(table: pd.DataFrame) -> Iterator[tuple[str, pd.DataFrame]]:
    return ((capital(str(claim)), rows) for claim, rows in table.groupby("claim", sort=False))


def overview(table: pd.DataFrame) -> Table:
    lines = []
    for _, rows in _claims(table):
        own, values = rows[rows["as_registered"]].iloc[0], rows["estimate"]
        span = f"{number(values.min(), _form(own))} to {number(values.max(), _form(own))}"
        if values.isna().any():
            span = UNDEFINED if values.isna().all() else f"{span}; {values.isna().sum()} undefined"
        holds = "no test" if own["claim"] == SHARE else str(rows["outcome"].isin(["holds"]).sum())
        counts = [rows["interval"].isin([reading]).sum() for reading in READINGS]
        cells = [statement(own), estimate(own), span, str(len(rows)), holds]
        lines.append([*cells, *map(str, counts), str(len(rows) - sum(counts))])
    header = ["Claim", "The plan's choices", "Range of estimates", "Variants", "Rule holds"]
    return Table(
        "All variants (post hoc)",
        "Brackets are 95% intervals that resample both seeds and images. “Rule holds” counts the variants "
        "that pass the plan's own test or threshold, which treats the images as fixed. The last four columns "
        "say where the interval lies. Variants share their data, so they are not independent evidence."
        + (" With so few seeds, the intervals are too narrow." if table["seeds"].min() < FEW_SEEDS else ""),
        [*header, "Interval supports", "Inconclusive", "Opposes", "No interval"],
        lines,
    )


def changes(row: Any) -> list[str]:
    """How a variant differs from the plan."""
    return row["changes"].split(", ") if row["changes"] else []


def _name(row: Any) -> str:
    return capital(", ".join(changes(row))) or "None"


def one_at_a_time(table: pd.DataFrame) -> list[Table]:
    """Claims that the same choices affect share a table."""
    alike: dict[tuple[str, ...], dict[str, list[str]]] = {}
    for claim, rows in _claims(table):
        cells = {
            _name(row): f"{estimate(row)} *" if row["outcome"] == "holds" else estimate(row)
            for row in rows.fillna({"outcome": ""}).to_dict("records")
            if len(changes(row)) <= 1
        }
        order = ["None", *(capital(name) for levels in LEVELS.values() for name in levels.values())]
        names = tuple(name for name in order if name in cells)
        alike.setdefault(names, {})[claim] = [cells[name] for name in names]
    return [
        Table(
            f"One change at a time (post hoc): {', '.join(columns)}",
            "Every other choice is the plan's. A star marks a variant that passes the plan's own rule.",
            ["Change", *columns],
            [list(row) for row in zip(names, *columns.values(), strict=True)],
        )
        for names, columns in alike.items()
    ]


def every_variant(table: pd.DataFrame) -> list[Table]:
    tables = []
    for claim, rows in _claims(table):
        lines = [
            [
                _name(row),
                "; ".join(filter(None, (row["outcome"], row["reason"]))),
                estimate(row),
                p_value(row["p"]) if pd.notna(row["p"]) else "",
            ]
            for row in rows.fillna({"outcome": "", "reason": ""}).to_dict("records")
        ]
        header = ["Changes from the plan", "Outcome", "Estimate [95% interval]", "p"]
        tables.append(
            Table(f"{claim}: all {len(rows)} variants (post hoc)", "", header, lines, 2, folded=True)
        )
    return tables


def in_words(table: pd.DataFrame | None, claim: str) -> str | None:
    """One sentence on how a claim fares across its variants."""
    if table is None or (rows := table[table["claim"] == claim]).empty:
        return None
    holds, undefined = (rows["outcome"].isin([outcome]).sum() for outcome in ("holds", "undefined"))
    supports, opposes = (rows["interval"].isin([reading]).sum() for reading in ("supports", "opposes"))
    return (
        f"Post hoc, the rule holds in {holds} of {len(rows)} variants of the analysis"
        + (f" and is undefined in {undefined}" if undefined else "")
        + f". With images resampled as well as seeds, the interval is on the claimed side in {supports} "
        f"and on the other side in {opposes}."
    )
