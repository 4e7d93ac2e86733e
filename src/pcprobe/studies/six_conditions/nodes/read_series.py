"""Reduce a series of readings to each readout's confidence and correctness."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.special import logsumexp

from pcprobe.analysis.readouts import read_out
from pcprobe.confidence.readouts.base import by_class
from pcprobe.pipeline.job import Work
from pcprobe.studies.networks.table_witness import table_witness
from pcprobe.witness import Witness


def read_series(evaluation: pd.DataFrame) -> pd.DataFrame:
    """What the decomposition needs of each image, besides what every study keeps."""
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


def build(work: Work) -> dict[str, Any]:
    return {"readouts": read_series(work.table("evaluation"))}


def witness(settings: dict[str, Any]) -> Witness:
    return table_witness(build, settings)
