"""What readers call each measure, and how it is rounded."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from pcprobe.report.document import Cell, Number

Forms = Mapping[str, tuple[str, str]]
"""A column of a stored table → its heading, and the format of its numbers."""

MEASURES: Forms = {
    "softmax_test_accuracy": ("Softmax accuracy, all test images", ".2%"),
    "probe_test_accuracy": ("Probe accuracy, all test images", ".2%"),
    "softmax_accuracy": ("Softmax accuracy", ".1%"),
    "probe_accuracy": ("Probe accuracy", ".1%"),
    "softmax_auroc2": ("Softmax AUROC₂", ".3f"),
    "softmax_auroc2_as_written": ("Softmax AUROC₂ by margin", ".3f"),
    "probe_auroc2": ("Probe AUROC₂", ".3f"),
    "delta": ("Δ", "+.3f"),
    "delta_as_written": ("Δ by margin", "+.3f"),
    "logit_norm": ("Logit norm", ".2f"),
    "logit_margin": ("Logit margin", ".2f"),
    "energy_margin": ("Energy margin", ".2e"),
    "generative_energy": ("Generative energy", ".3g"),
    "discriminative_energy": ("Discriminative energy", ".3g"),
    "ratio": ("Generative / discriminative", ".3g"),
    "loss": ("Training loss", ".3g"),
    "energy_loss": ("Energy loss", ".3f"),
    "alignment_loss": ("Alignment loss", ".2e"),
    "readout_loss": ("Readout loss", ".3f"),
    "validation_accuracy": ("Validation accuracy", ".1%"),
}


def label(value: Any) -> Cell:
    """What names a row: a condition, say, or a temperature."""
    return value if isinstance(value, str) else Number(value, "g")


def measured(table: pd.DataFrame, names: Sequence[str]) -> list[str]:
    """Those of the columns `names` that have a value in some row."""
    return [name for name in names if name in table and table[name].notna().any()]


def cell(row: Mapping[Any, Any], name: str, forms: Forms = MEASURES) -> Number:
    """One measure in a row, with its SD if the row has that."""
    missing = "undefined"
    for readout, other in (("probe", "softmax"), ("softmax", "probe")):
        # A run that has a readout has its accuracy.
        if pd.isna(row.get(f"{readout}_accuracy", 0)) and not name.startswith(other):
            missing = f"no {readout}"
    return Number(row.get(name), forms[name][1], sd=row.get(f"{name}_sd"), missing=missing)
