"""The tables that compare the readouts: on clean images, on each test set, and over the grid."""

from collections.abc import Iterator, Mapping

import pandas as pd

from pcprobe.confidence.readouts import READOUTS
from pcprobe.data.test_sets import CLEAN
from pcprobe.report.document import Cell, Number, Table
from pcprobe.report.measures import measured
from pcprobe.report.text import capital

GRID = {"condition": "Condition", "epoch": "Epoch", "steps": "Steps", "noise": "Noise"}
ON_THE_GRID = {
    "softmax_accuracy": ("Softmax accuracy", ".1%"),
    "probe_accuracy": ("Probe accuracy", ".1%"),
    "max_probability_auroc2": ("Softmax AUROC₂", ".3f"),
    "logit_margin_auroc2": ("Logit margin's AUROC₂", ".3f"),
    "probe_auroc2": ("Probe AUROC₂", ".3f"),
}


def _mean(values: pd.Series, form: str = ".3f") -> Number:
    """A readout that a condition does not have leaves its cell empty."""
    missing = "" if values.isna().all() else "undefined"
    return Number(values.mean(skipna=False), form, sd=values.std(skipna=False), missing=missing)


def _by_readout(scores: pd.DataFrame, conditions: list[str], metric: str) -> list[list[Cell]]:
    """A row for whatever is in the registry, and was measured in some run."""
    runs = scores.groupby("condition")
    return [
        [capital(readout.title), readout.work, *(_mean(runs.get_group(each)[column]) for each in conditions)]
        for name, readout in READOUTS.items()
        if measured(scores, [column := f"{name}_{metric}"])
    ]


def _on_test_set(name: str, scores: pd.DataFrame, conditions: list[str]) -> Table:
    images, header = f"{scores['images'].iloc[0]:,} images", ["Readout", "Cost", *conditions]
    if scores["unfamiliar"].all():
        title, rows = "AUROC for unfamiliar images", _by_readout(scores, conditions, "unfamiliar_auroc")
        note = f"The chance that a clean image has more confidence than an unfamiliar one, among {images}."
    else:
        title, rows = "AUROC₂", _by_readout(scores, conditions, "auroc2")
        note = f"Each readout on its own predictions, for {images}."
        for column in reversed(measured(scores, ["softmax_accuracy", "probe_accuracy"])):
            heading, form = ON_THE_GRID[column]
            cells = [_mean(scores[column][scores["condition"] == each], form) for each in conditions]
            rows.insert(0, [heading, "", *cells])
    return Table(f"on-{name}", f"{title}, on the test set {name}", header, rows, f"Means over seeds. {note}")


def _grid(scores: pd.DataFrame) -> Table:
    columns, rows = measured(scores, list(ON_THE_GRID)), []
    for (condition, *settings), runs in scores.groupby(list(GRID)):
        means = [_mean(runs[name], ON_THE_GRID[name][1]) for name in columns]
        rows.append([condition, *(Number(each, "g") for each in settings), *means])
    header = [*GRID.values(), *(ON_THE_GRID[name][0] for name in columns)]
    note = "Means over seeds, on the clean images, after so many epochs and with so many steps of the probe."
    return Table("grid", "Over the grid", header, rows, note, labels=len(GRID))


def readout_tables(tables: Mapping[str, pd.DataFrame]) -> Iterator[Table]:
    conditions = tables["table1"]["condition"].tolist()
    rows = _by_readout(tables["summary"], conditions, "auroc2")
    note = "Means over seeds, each readout on its own predictions. Its cost is the work for one image."
    yield Table("readouts", "AUROC₂ of every readout", ["Readout", "Cost", *conditions], rows, note)
    if "readings" not in tables:
        return
    readings = tables["readings"]
    conditions = [name for name in conditions if name in set(readings["condition"])]
    for name, scores in readings.groupby("test_set"):
        if name != CLEAN:
            yield _on_test_set(str(name), scores, conditions)
    if (clean := readings[readings["test_set"] == CLEAN])["reading"].nunique() > 1:
        yield _grid(clean)
