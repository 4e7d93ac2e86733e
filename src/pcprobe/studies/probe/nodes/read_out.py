"""Reduce an evaluation to each readout's confidence and correctness."""

from typing import Any

import numpy as np
import pandas as pd

from pcprobe.analysis.readouts import read_out
from pcprobe.pipeline.job import Work
from pcprobe.studies.networks.table_witness import table_witness
from pcprobe.witness import Witness

BITS = 11
"""As many as half precision has, but without its narrow range."""


def _rounded(table: pd.DataFrame) -> pd.DataFrame:
    fractions, exponents = np.frexp(table.to_numpy())
    values = np.ldexp(np.round(fractions * 2**BITS), exponents - BITS)
    return pd.DataFrame(values, table.index, table.columns)


def _each_reading(evaluation: pd.DataFrame) -> pd.DataFrame:
    if "reading" not in evaluation or evaluation["reading"].nunique() == 1:
        return read_out(evaluation)
    readings = evaluation.groupby("reading", sort=False)
    return pd.concat([read_out(rows).assign(reading=name) for name, rows in readings])


def build(work: Work) -> dict[str, Any]:
    evaluation, rounded = work.table("evaluation"), work.settings.get("rounded")
    if rounded:  # The logits first, so that softmax's answers are those of the logits that are kept.
        evaluation = evaluation.assign(**_rounded(evaluation.filter(regex=r"^logit_\d+$")))
    readouts = _each_reading(evaluation)
    scores = readouts.select_dtypes("floating").columns
    if rounded:
        readouts[scores] = _rounded(readouts[scores].astype(np.float32))
    if scored := work.settings.get("scored_images"):
        readouts.loc[readouts["image"] >= scored, scores] = float("nan")
    return {"readouts": readouts}


def witness(settings: dict[str, Any]) -> Witness:
    return table_witness(build, settings)
