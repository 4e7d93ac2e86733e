"""The paper's tables, for readers."""

from collections.abc import Mapping

import pandas as pd

from pcprobe.report.document import Table
from pcprobe.report.text import mean_and_sd, number

FORMS = {
    "softmax_test_accuracy": ("Softmax accuracy, all test images", ".2%"),
    "probe_test_accuracy": ("Probe accuracy, all test images", ".2%"),
    "softmax_accuracy": ("Softmax accuracy", ".1%"),
    "probe_accuracy": ("Probe accuracy", ".1%"),
    "softmax_auroc2": ("Softmax AUROC₂ as run", ".3f"),
    "softmax_auroc2_as_written": ("Softmax AUROC₂ as written", ".3f"),
    "probe_auroc2": ("Probe AUROC₂", ".3f"),
    "delta": ("Δ as run", "+.3f"),
    "delta_as_written": ("Δ as written", "+.3f"),
    "logit_norm": ("Logit norm", ".2f"),
    "logit_margin": ("Logit margin", ".2f"),
    "energy_margin": ("Energy margin", ".2e"),
    "generative_energy": ("Generative energy", ".3g"),
    "discriminative_energy": ("Discriminative energy", ".3g"),
    "ratio": ("Generative / discriminative", ".3g"),
}
SPLIT = {
    "temperature": ("Matched temperature", ".2f"),
    "softmax_auroc2": ("Softmax AUROC₂", ".3f"),
    "softmax_auroc2_rescaled": ("Softmax AUROC₂, rescaled", ".3f"),
    "probe_auroc2": ("Probe AUROC₂", ".3f"),
    "delta": ("Δ", "+.3f"),
    "delta_rescaled": ("Δ, rescaled", "+.3f"),
    "gap_removed": ("Rescaled Δ − Δ", "+.3f"),
    "share_removed": ("Share of the gap removed", ".0%"),
}
MEANS = {
    "table1": ("Table 1. Accuracy and AUROC₂", "Condition", ""),
    "table2": (
        "Table 2. Logits",
        "Condition",
        "The norm is L2, and the margin is the top logit minus the second.",
    ),
    "table4": ("Table 4. Temperature sweep (post hoc)", "Temperature", ""),
    "energy_split": (
        "Energy split",
        "Condition",
        "Each part includes its α and is averaged over images and classes. The ratio is of the two means.",
    ),
    "calibration": ("Calibration", "α_gen", ""),
}
"""Table → its title, the heading of its first column, and a note."""
MEASURES_IN_WORDS = (
    "AUROC₂ is the probability that a readout is more confident on one of its correct predictions than "
    "on one of its errors. Δ is the probe's AUROC₂ minus softmax's."
)


def _means(table: pd.DataFrame, title: str, first: str, note: str) -> Table:
    columns, rows = [str(name) for name in table if name in FORMS], []
    for row in table.to_dict("records"):
        key = row[table.columns[0]]
        label = key if isinstance(key, str) else f"{key:g}"
        cells = [f"{label} (selected)" if row.get("selected") else label]
        for name in columns:
            cells.append(mean_and_sd(row[name], row.get(f"{name}_sd"), FORMS[name][1]))
        rows.append(cells)
    seeds = table["seeds"].iloc[0]
    note = f"{f'Mean (SD) over {seeds} seeds' if seeds > 1 else 'One seed'}. {note}".strip()
    return Table(title, note, [first, *(FORMS[name][0] for name in columns)], rows)


def _split(table: pd.DataFrame) -> Table:
    return Table(
        "Table 3. Rescaling the logits (post hoc)",
        f"Means over {table['seeds'].iloc[0]} seeds. The share is 1 − rescaled Δ / Δ.",
        ["Measure", *(f"Softmax {definition}" for definition in table["definition"])],
        [[label, *(number(value, form) for value in table[name])] for name, (label, form) in SPLIT.items()],
    )


def _movement(table: pd.DataFrame) -> Table:
    layers = range(1, len(table.filter(regex=r"^movement_label_\d+$").columns) + 1)

    def cell(row: dict, clamp: str, layer: int) -> str:
        is_resolved = layer > row.get("unresolved_layers", 0)
        return number(row[f"movement_{clamp}_{layer}"], ".2e") if is_resolved else "below resolution"

    rows = [
        [row["condition"], words, *(cell(row, clamp, n) for n in layers)]
        for row in table.to_dict("records")
        for clamp, words in (("label", "true class"), ("prediction", "softmax's prediction"))
    ]
    note = "The mean of |z* − h| over units, images and seeds. A run's movement is its largest layer's."
    return Table("Latent movement", note, ["Condition", "Clamp", *(f"Layer {n}" for n in layers)], rows, 2)


def study_tables(tables: Mapping[str, pd.DataFrame]) -> dict[str, Table]:
    """Those that the study has, in the order for reading."""
    found = {name: _means(tables[name], *words) for name, words in MEANS.items() if name in tables}
    found |= {
        name: make(tables[name])
        for name, make in (("table3", _split), ("movement", _movement))
        if name in tables
    }
    order = ("table1", "table2", "table3", "table4", "energy_split", "movement", "calibration")
    return {name: found[name] for name in order if name in found}


def definitions(evaluation: Mapping[str, int]) -> str:
    return (
        f"{MEASURES_IN_WORDS} Softmax confidence “as run” is the "
        "largest probability, as in the authors' scripts; “as written” it is the largest minus the second, "
        f"as in their paper. The registered analyses use the first {evaluation['registered_images']:,} of "
        f"{evaluation['images']:,} test images."
    )
