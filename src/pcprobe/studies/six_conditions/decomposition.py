"""The paper's proposition, measured: energy margin = log-softmax margin + a residual blind to correctness."""

import math
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from pcprobe.analysis.readouts import auroc2_or_nan
from pcprobe.confidence.baselines import logit_margin
from pcprobe.confidence.readouts.base import by_class

STRATA = 10


def matched_auroc2(correct: np.ndarray, score: np.ndarray, given: np.ndarray) -> tuple[float, float]:
    """AUROC₂ over the pairs that share a tenth of `given`, and a two-sided p against ½.

    The test is Mann and Whitney's, summed over the strata, by its normal approximation.
    """
    pairs = won = variance = 0.0
    for members in np.array_split(np.argsort(given, kind="stable"), STRATA):
        right = int(correct[members].sum())
        if count := right * (len(members) - right):
            pairs += count
            won += count * auroc2_or_nan(correct[members], score[members])
            variance += count * (len(members) + 1) / 12
    if not pairs:
        return np.nan, np.nan
    return won / pairs, math.erfc(abs(won - pairs / 2) / math.sqrt(2 * variance))


def _regression(predictor: np.ndarray, response: np.ndarray) -> tuple[float, float, float]:
    """Slope, intercept and R²."""
    if np.ptp(predictor) == 0:
        return np.nan, np.nan, np.nan
    line = stats.linregress(predictor, response)
    return line.slope, line.intercept, line.rvalue**2


def decomposition(readouts: pd.DataFrame) -> dict[str, Any]:
    """The log-softmax margin is taken between the probe's two best classes, as the proposition requires.

    `r_squared_top_two` takes it between softmax's own two best, as the paper's prose does. Images are
    matched on softmax's probability of the probe's class: if softmax knew all, nothing could add to that.
    """
    margin, predictor = (readouts[name].to_numpy(float) for name in ("probe_margin", "log_softmax_margin"))
    correct = readouts["probe_correct"].to_numpy()
    slope, intercept, r_squared = _regression(predictor, margin)
    residual = np.nan_to_num(margin - slope * predictor - intercept)
    matched, p = matched_auroc2(correct, residual, readouts["log_softmax"].to_numpy())
    own, others = (readouts[f"top_error_{name}"].to_numpy(float).mean() for name in ("true", "others"))
    return {
        "slope": slope,
        "intercept": intercept,
        "r_squared": r_squared,
        "r_squared_top_two": _regression(logit_margin(by_class(readouts, "logit")), margin)[2],
        "residual_auroc2": auroc2_or_nan(correct, residual),
        "residual_auroc2_matched": matched,
        "residual_p": p,
        "top_error_true": own,
        "top_error_others": others,
        "top_error_ratio": own / others,
        "top_error_least": readouts["top_error_least"].mean(),
    }


def layer_shares(dissection: pd.DataFrame) -> pd.DataFrame:
    """Each layer's part in the winning class's energy, and in the margin over the runner-up."""
    trained = dissection[dissection["network"] == "trained"]
    energies, margins = by_class(trained, "energy"), by_class(trained, "margin")
    return pd.DataFrame(
        {
            "layer": np.arange(energies.shape[1]) + 1,
            "energy": energies.mean(0),
            "energy_share": energies.mean(0) / energies.mean(0).sum(),
            "margin": margins.mean(0),
            "margin_share": np.abs(margins).mean(0) / np.abs(margins).mean(0).sum(),
        }
    )
