"""The temperature ablation, which is post hoc in the paper too."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np
import pandas as pd

from pcprobe.analysis.readouts import by_class, scores, softmax_scores


def ablate(
    runs: Mapping[int, pd.DataFrame], matched: Iterable[pd.DataFrame], sweep: Sequence[float]
) -> pd.DataFrame:
    """Rescore each seed's logits: unchanged, at the `matched` runs' mean logit norm, and along the sweep."""
    target = np.mean([scores(readouts)["logit_norm"] for readouts in matched])
    rows = []
    for seed, readouts in runs.items():
        logits, own = by_class(readouts, "logit"), scores(readouts)
        settings = [
            ("original", 1.0),
            ("matched", own["logit_norm"] / target),
            *(("sweep", t) for t in sweep),
        ]
        for kind, temperature in settings:
            rescored = softmax_scores(logits / temperature, readouts["softmax_correct"], own["probe_auroc2"])
            rows.append(
                {"seed": seed, "kind": kind, "temperature": temperature, **rescored, "post_hoc": True}
            )
    return pd.DataFrame(rows)


def share_removed(table: pd.DataFrame, column: str = "delta") -> float:
    """1 − mean Δ(matched) / mean Δ(original); NaN if a Δ is undefined or there is no gap."""
    original, matched = (
        table.loc[table["kind"] == k, column].mean(skipna=False) for k in ("original", "matched")
    )
    return float(1 - matched / original) if original else np.nan
