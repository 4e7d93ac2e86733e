"""Numbers as readers see them."""

import re
from typing import Any

import pandas as pd

UNDEFINED = "undefined"


def number(value: Any, form: str = ".3f") -> str:
    if pd.isna(value):
        return UNDEFINED
    text = format(value, form)
    return "−" + text[1:] if text.startswith("-") else text


def interval(low: Any, high: Any, form: str = ".3f") -> str:
    return "" if pd.isna(low) else f"[{number(low, form)}, {number(high, form)}]"


def p_value(p: Any) -> str:
    return number(p, ".1e" if pd.notna(p) and p < 0.001 else ".3f")


def quantity(text: str) -> str:
    """A formula in the summary's columns, such as `probe_auroc2(a)`, with those in words."""

    def in_words(column: re.Match[str]) -> str:
        words = column[0].replace("_as_written", " by margin").replace("_", " ")
        return words.replace("delta", "Δ").replace("auroc2", "AUROC₂")

    return re.sub(r"[\w.]+(?=\()", in_words, text)


def capital(text: str) -> str:
    return text[:1].upper() + text[1:]


def statement(row: Any) -> str:
    """What a row of the robustness table claims."""
    if row["direction"] == "equivalent":
        relation = f"within {row['margin']:g} of"
    else:
        relation = {"greater": ">", "less": "<", "two-sided": "≠"}[row["direction"]]
    return f"{capital(row['claim'])}: {quantity(row['quantity'])} {relation} {row['null']:g}"
