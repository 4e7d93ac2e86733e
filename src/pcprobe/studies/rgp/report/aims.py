"""Whether the estimator does as well as this project hoped, beside the best of its peers."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from pcprobe.analysis.claims import Record


def aims(peers: pd.DataFrame, rules: Mapping[str, Any]) -> list[Record]:
    """The best log score on a single-index problem; on diabetes, within one paired standard error of it.

    The bowl is beyond one projection, so it has no aim for the score.
    """
    records = []
    for problem, table in peers.groupby("problem", sort=False):
        scores = table.pivot(index="replicate", columns="method", values="log_score")
        best = scores.drop(columns=scores.filter(like="RGP").columns).mean().idxmax()
        lead, coverage = scores["RGP"] - scores[best], table[table.method == "RGP"].coverage.mean()
        allowance = lead.sem() if problem == "diabetes" else 0.0
        records.append(
            {
                "problem": problem,
                "best_peer": best,
                "lead": float(lead.mean()),
                "standard_error": float(lead.sem()),
                "score_met": None if problem == "bowl" else bool(lead.mean() >= -allowance),
                "coverage": float(coverage),
                "coverage_met": bool(rules["coverage"][0] <= coverage <= rules["coverage"][1]),
            }
        )
    return records
