"""The rule that turns a measurement on each seed or replicate into a verdict."""

from typing import Any

import numpy as np
import pandas as pd

from pcprobe.analysis.statistics import describe

Record = dict[str, Any]


def check(what: str, values: pd.Series, *, above: float | None = None, below: float | None = None) -> Record:
    """Compare the claimed range with the 95% t interval over the seeds or replicates that index `values`.

    Values that share one are averaged first.
    """
    unit = "seed" if "seed" in values.index.names else "replicate"
    each = values.groupby(unit).mean(skipna=False).to_numpy(float)
    record = {"what": what, "above": above, "below": below}
    if len(each) < 2 or not np.isfinite(each).all():
        return record | {"mean": None, "ci95": None, "verdict": "not measured"}
    summary = describe(each)
    low, high = summary["ci95"]
    floor, ceiling = -np.inf if above is None else above, np.inf if below is None else below
    if high < floor or low > ceiling:
        verdict = "refuted"
    else:
        verdict = "supported" if floor < low and high < ceiling else "inconclusive"
    return record | {"mean": summary["mean"], "ci95": summary["ci95"], "verdict": verdict}


def claim(topic: str, text: str, *checks: Record, source: str = "paper") -> Record:
    """A claim is as weak as its weakest check. `source` says whose claim or question it is."""
    order = ("refuted", "not measured", "inconclusive", "supported")
    verdict = min((each["verdict"] for each in checks), key=order.index, default="not measured")
    return {"topic": topic, "claim": text, "source": source, "verdict": verdict, "checks": list(checks)}
