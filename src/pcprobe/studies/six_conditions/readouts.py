"""What the decomposition needs of each image, besides what every study keeps."""

import numpy as np
import pandas as pd
from scipy.special import logsumexp

from pcprobe.analysis.readouts import read_out
from pcprobe.confidence.readouts.base import by_class


def read_series(evaluation: pd.DataFrame) -> pd.DataFrame:
    table = pd.concat([evaluation["reading"], read_out(evaluation)], axis=1)
    if "energy_0" not in evaluation:
        return table
    logits, errors = by_class(evaluation, "logit"), by_class(evaluation, "top_error")
    best = by_class(evaluation, "energy").argsort(1, kind="stable")[:, :2]
    first, second = np.take_along_axis(logits, best, 1).T
    own = errors[np.arange(len(errors)), evaluation["label"]]
    return table.assign(
        **evaluation.filter(like="movement_label"),
        log_softmax_margin=np.float32(first - second),
        log_softmax=np.float32(first - logsumexp(logits, 1)),
        top_error_true=np.float32(own),
        top_error_others=np.float32((errors.sum(1) - own) / (errors.shape[1] - 1)),
        top_error_least=errors.argmin(1) == evaluation["label"],
    )
