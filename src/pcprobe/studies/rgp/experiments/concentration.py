"""Whether the posterior gathers where the KL rate 𝔥 is near its infimum, as the data grow."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import norm, qmc

from pcprobe.rgp.model import Array
from pcprobe.studies.rgp.experiments.divergence import kl_rate
from pcprobe.studies.rgp.experiments.fitting import describe, fit
from pcprobe.studies.rgp.experiments.problems import NOISE_SD, regression_function, stream

INFIMUM = {"sine": 0.0, "bowl": 0.5 * np.log1p(2 / NOISE_SD**2)}
"""One projection can fit the sine. On the bowl it leaves the other square, whose variance is 2."""
HELLINGER_POINTS = 128


def squared_hellinger(means: Array, sds: Array, truth: Array) -> float:
    """From N(truth, σ₀²) to the mixture, as 1 − E₀√(p/p₀) by quadrature, averaged over the rows."""
    nodes, weights = np.polynomial.hermite_e.hermegauss(32)
    y = truth + NOISE_SD * nodes[:, None]
    ratio = norm.pdf(y[:, None], means, sds).mean(axis=1) / norm.pdf(y, truth, NOISE_SD)
    return float(1 - np.average(np.sqrt(ratio), axis=0, weights=weights).mean())


def run(replicate: int, *, sizes: list[int], log2_points: int, estimator: dict[str, Any]) -> pd.DataFrame:
    table = []
    for problem, infimum in INFIMUM.items():
        rng = stream(replicate, "concentration", problem)
        function, x = regression_function(problem, 2, rng), rng.standard_normal((max(sizes), 2))
        y = rng.normal(function(x), NOISE_SD)
        points = qmc.MultivariateNormalQMC(np.zeros(2), rng=rng).random(2**log2_points)
        truth, few = function(points), slice(HELLINGER_POINTS)
        for n in sizes:
            model = fit(estimator, x[:n], y[:n], replicate)
            p = model.predictive(points)
            rates = kl_rate(((p.means - truth) ** 2).mean(axis=1), p.sds[:, 0] ** 2, NOISE_SD**2, 1)
            measured = {
                "mass": (rates <= infimum + n**-0.5).mean(),
                "median_rate": np.median(rates),
                "hellinger": squared_hellinger(p.means[:, few], p.sds, truth[few]),
            }
            table.append({"problem": problem, "n": n, "infimum": infimum, **measured, **describe(model)})
    return pd.DataFrame(table)
