"""A finished study's summary, with whatever another study's hypotheses need added to it."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from pcprobe.analysis.readings import reading_of
from pcprobe.analysis.scores import condition_scores
from pcprobe.analysis.settings import Score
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
    rows: dict[int, dict] = {}
    for condition, runs in summary.groupby("condition"):
        tables = [
            pd.read_parquet(folder / f"runs/{condition}/seed-{n}/readouts.parquet") for n in runs["seed"]
        ]
        scored = min(len(reading_of(table).select_dtypes("floating").dropna(how="all")) for table in tables)
        found = condition_scores(tables, lacking, runs["images"].min(), scored)
        rows |= dict(zip(runs.index, found, strict=True))
    return summary.combine_first(pd.DataFrame.from_dict(rows, orient="index"))
