"""The temperature ablation, which is post hoc in the paper too."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np
import pandas as pd

from pcprobe.analysis.readouts import logit_norms, probe_against_softmax
from pcprobe.confidence.readouts.base import Outputs


def ablate(
    runs: Mapping[int, pd.DataFrame], matched: Iterable[pd.DataFrame], sweep: Sequence[float]
) -> pd.DataFrame:
    """Rescore each seed's logits: unchanged, at the `matched` runs' mean logit norm, and along the sweep."""
    target = np.mean([logit_norms(Outputs(readouts)).mean() for readouts in matched])
    rows = []
    for seed, readouts in runs.items():
        matching = logit_norms(Outputs(readouts)).mean() / target
        for kind, temperature in [("original", 1.0), ("matched", matching), *(("sweep", t) for t in sweep)]:
            rescaled = Outputs(readouts, temperature=temperature)
            row = {"seed": seed, "kind": kind, "temperature": temperature} | probe_against_softmax(rescaled)
            rows.append(row | {"logit_norm": logit_norms(rescaled).mean(), "post_hoc": True})
    return pd.DataFrame(rows)


def share_removed(table: pd.DataFrame, column: str = "delta") -> float:
    """1 − mean Δ(matched) / mean Δ(original); NaN if a Δ is undefined or there is no gap."""
    means = table[column].groupby(table["kind"]).apply(pd.Series.mean, skipna=False)
    return float(1 - means["matched"] / means["original"]) if means["original"] else np.nan
