"""The posterior of L when the link is an expansion of known length."""

from typing import Any

import pandas as pd

from pcprobe.rgp.output import evaluate
from pcprobe.studies.rgp.experiments.fitting import describe, fit
from pcprobe.studies.rgp.experiments.problems import stream, unit_vector

INPUTS, NOISE_SD = 2, 0.05
SPREAD = 2.0  # of the argument of f: the measure under which the basis is orthogonal


def run(replicate: int, *, rows: int, terms: list[int], estimator: dict[str, Any]) -> pd.DataFrame:
    table = []
    for planted in terms:
        rng = stream(replicate, "planted", planted)
        x = rng.standard_normal((rows, INPUTS))
        coefficients = rng.choice([-1.0, 1.0], planted + 2)  # so that the last term is not near zero
        coefficients[:2] = 0
        y = rng.normal(evaluate(SPREAD * x @ unit_vector(INPUTS, rng), coefficients), NOISE_SD)
        table.append({"planted": planted, **describe(fit(estimator, x, y, replicate))})
    return pd.DataFrame(table)
