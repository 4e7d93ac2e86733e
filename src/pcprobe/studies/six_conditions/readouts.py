"""What the analyses need of each image in a series of readings, without its label or energies."""

import numpy as np
import pandas as pd
from scipy.special import logsumexp

from pcprobe.analysis.readouts import by_class, read_out, softmax_readout


def read_series(evaluation: pd.DataFrame) -> pd.DataFrame:
    table = pd.concat([evaluation["reading"], softmax_readout(evaluation)], axis=1)
    if "energy_0" not in evaluation:
        return table
    logits, errors = by_class(evaluation, "logit"), by_class(evaluation, "top_error")
    best = by_class(evaluation, "energy").argsort(1, kind="stable")[:, :2]
    first, second = np.take_along_axis(logits, best, 1).T
    own = errors[np.arange(len(errors)), evaluation["label"]]
    measures = {
        "log_softmax_margin": first - second,
        "log_softmax": first - logsumexp(logits, 1),
        "top_error_true": own,
        "top_error_others": (errors.sum(1) - own) / (errors.shape[1] - 1),
    }
    return pd.concat(
        [
            table,
            read_out(evaluation)[["probe_correct", "probe_margin"]],
            evaluation.filter(like="movement_label"),
        ],
        axis=1,
    ).assign(
        **{name: values.astype(np.float32) for name, values in measures.items()},
        top_error_least=errors.argmin(1) == evaluation["label"],
    )
