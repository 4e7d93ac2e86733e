"""A probe study's tables of means, for readers."""

from collections.abc import Mapping

import pandas as pd

from pcprobe.confidence.readouts.base import numbered_columns
from pcprobe.report.document import Cell, Number, Table
from pcprobe.report.measures import MEASURES, cell, label, measured
from pcprobe.studies.probe.report.readouts import readout_tables

RESCALING = {
    "temperature": ("Matched temperature", ".2f"),
    "softmax_auroc2": MEASURES["softmax_auroc2"],
    "softmax_auroc2_rescaled": ("Softmax AUROC₂, rescaled", ".3f"),
    "probe_auroc2": MEASURES["probe_auroc2"],
    "delta": MEASURES["delta"],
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
    "calibration": (
        "Calibration",
        "α_gen",
        "Before the main runs, α_gen was selected from these, on other seeds.",
    ),
}
"""Table → its title, the heading of its first column, and a note."""


def _over(table: pd.DataFrame) -> str:
    seeds = table["seeds"].iloc[0]
    return f"Means over {seeds} seeds." if seeds > 1 else "One seed."


def _means(name: str, table: pd.DataFrame) -> Table | None:
    """Without the rows and columns that have no value at all, as a network without energies has none."""
    title, first, note = MEANS[name]
    columns = measured(table, [str(each) for each in table if each in MEASURES])
    if not columns:
        return None
    header, rows = [first, *(MEASURES[each][0] for each in columns)], []
    for row in table.dropna(subset=columns, how="all").to_dict("records"):
        rows.append([label(row[table.columns[0]]), *(cell(row, each) for each in columns)])
        if "selected" in row:
            rows[-1].append("yes" if row["selected"] else "no")
    if "selected" in table:
        header.append("Selected")
    return Table(name, title, header, rows, f"{_over(table)} {note}".strip())


def _rescaling(table: pd.DataFrame) -> Table:
    rows: list[list[Cell]] = [
        [heading, *(Number(value, form) for value in table[name])]
        for name, (heading, form) in RESCALING.items()
    ]
    note = (
        f"{_over(table)} The matched temperature gives the logits the norm that they have in another "
        "condition. The share is 1 − rescaled Δ / Δ."
    )
    header = ["Measure", "By largest probability", "By margin"]
    return Table("table3", "Table 3. Rescaling the logits (post hoc)", header, rows, note)


def _movement(table: pd.DataFrame) -> Table | None:
    layers = range(1, len(numbered_columns(table, "movement_label")) + 1)
    if not layers:
        return None
    rows: list[list[Cell]] = []
    note = "The mean of |z* − h| over units, images and seeds. A run's movement is its largest layer's."
    too_small = Number(None, missing="below resolution")
    for row in table.dropna(subset="movement_label_1").to_dict("records"):
        for clamp, words in (("label", "true class"), ("prediction", "softmax's prediction")):
            cells = [
                too_small
                if n <= row.get("unresolved_layers", 0)
                else Number(row.get(f"movement_{clamp}_{n}"), ".2e", missing="")
                for n in layers
            ]
            rows.append([row["condition"], words, *cells])
    if any(too_small in row for row in rows):
        note += " A layer that is below resolution moves so little that only its order of size is known."
    header = ["Condition", "Clamp", *(f"Layer {n}" for n in layers)]
    return Table("movement", "Latent movement", header, rows, note, labels=2)


def study_tables(tables: Mapping[str, pd.DataFrame]) -> list[Table]:
    """Those that the study has, in the order for reading."""
    found = {name: _means(name, tables[name]) for name in MEANS if name in tables}
    found["movement"] = _movement(tables["movement"])
    if "table3" in tables:
        found["table3"] = _rescaling(tables["table3"])
    order = ("table2", "table3", "table4", "energy_split", "movement", "calibration")
    every = [found["table1"], *readout_tables(tables), *map(found.get, order)]
    return [table for table in every if table and table.rows]
