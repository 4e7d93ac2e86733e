"""A run's table may hold several readings, one below the other. These pick one, ready for scoring."""

from collections.abc import Sequence

import pandas as pd

from pcprobe.confidence.readouts.base import Outputs, Unavailable, condition_outputs
from pcprobe.data.test_sets import CLEAN


def reading_of(table: pd.DataFrame, name: str = CLEAN) -> pd.DataFrame:
    """Its rows, without the columns that only other readings have."""
    if "reading" not in table and name == CLEAN:
        return table
    if "reading" not in table or not (is_chosen := table["reading"] == name).any():
        raise Unavailable(f"a run was not read on {name}")
    rows = table[is_chosen].drop(columns="reading").dropna(axis="columns", how="all")
    return rows.reset_index(drop=True).infer_objects()


def _pooled(clean: pd.DataFrame, unfamiliar: pd.DataFrame, registered: tuple[int, int]) -> pd.DataFrame:
    """The registered images of both, and then the others. What counts as correct is to be familiar."""
    ours, theirs = registered
    clean = clean.assign(unfamiliar=False)
    table = pd.concat(
        [clean[:ours], unfamiliar[:theirs], clean[ours:], unfamiliar[theirs:]], ignore_index=True
    )
    return table.assign(**dict.fromkeys(table.filter(regex="_correct$"), ~table["unfamiliar"]))


def reading_outputs(
    tables: Sequence[pd.DataFrame], registered: int, evaluated: int | None, name: str = CLEAN
) -> list[Outputs]:
    """One reading of each of a condition's runs, on at most `evaluated` images.

    A test set with fewer images than the clean one has the same share of them registered. An unfamiliar one
    is pooled with the clean images, since the task is to tell the two apart.
    """
    clean = condition_outputs([reading_of(table)[:evaluated] for table in tables], registered)
    if name == CLEAN:
        return clean
    images, ours = len(clean[0].table), clean[0].registered
    others = [reading_of(table, name)[:images] for table in tables]
    theirs = max(len(others[0]) * ours // images, 1)
    if "unfamiliar" not in others[0]:
        return condition_outputs(others, theirs)
    pooled = [_pooled(each.table, other, (ours, theirs)) for each, other in zip(clean, others, strict=True)]
    return condition_outputs(pooled, ours + theirs)
