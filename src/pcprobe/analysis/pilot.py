"""A finished study's summary, with whatever another study's hypotheses need added to it."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from pcprobe.analysis.scores import score_columns
from pcprobe.analysis.settings import Score
from pcprobe.confidence.readouts.base import condition_outputs
from pcprobe.errors import InputError


def pilot_summary(folder: Path, scores: Sequence[Score]) -> pd.DataFrame:
    """`folder` is a study's results, or a bundle. Scores that it lacks come from its runs' own tables."""
    if not (folder / "summary.parquet").is_file():
        raise InputError(f"{folder} has no summary.parquet, so it is neither a finished study nor a bundle")
    summary = pd.read_parquet(folder / "summary.parquet")
    if summary.duplicated(["condition", "seed"]).any():
        raise InputError(f"{folder} reads each run in several ways, so it has no one value for each seed")
    lacking = [score for score in scores if score.column not in summary]
    if not lacking:
        return summary
    rows = {}
    for condition, runs in summary.groupby("condition"):
        tables = [
            pd.read_parquet(folder / f"runs/{condition}/seed-{n}/readouts.parquet") for n in runs["seed"]
        ]
        for index, outputs in zip(runs.index, condition_outputs(tables, runs["images"].min()), strict=True):
            rows[index] = score_columns(outputs, lacking)
    return summary.combine_first(pd.DataFrame.from_dict(rows, orient="index"))
