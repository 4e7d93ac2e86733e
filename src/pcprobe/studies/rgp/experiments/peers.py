"""The RGP beside other Bayesian regressors, on the same splits and scaling."""

import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from sklearn.exceptions import ConvergenceWarning
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF, ConstantKernel, WhiteKernel
from sklearn.linear_model import BayesianRidge
from sklearn.preprocessing import StandardScaler

from pcprobe.rgp.mixture import Mixture
from pcprobe.rgp.model import Array
from pcprobe.studies.rgp.experiments import deep_gp
from pcprobe.studies.rgp.experiments.fitting import describe, fit, score
from pcprobe.studies.rgp.experiments.problems import Split, split


def predictions(data: Split, steps: int, restarts: int, seed: int) -> Iterator[tuple[str, Mixture]]:
    """Each other model's name, and its predictions in the target's own units."""
    scaler = StandardScaler().fit(data.x)
    x, x_test = scaler.transform(data.x), scaler.transform(data.x_test)
    y = (data.y - data.y.mean()) / data.y.std()

    def unscaled(means: Array, sds: Array) -> Mixture:
        return Mixture(means * data.y.std() + data.y.mean(), sds * data.y.std())

    scales = RBF(np.full(x.shape[1], x.shape[1] ** 0.5), (0.1, 100))
    kernel = ConstantKernel(1.0, (0.01, 1000)) * scales + WhiteKernel(0.1, (1e-4, 2))
    gp = GaussianProcessRegressor(kernel, n_restarts_optimizer=restarts, random_state=seed)
    for name, model in (("Bayesian ridge", BayesianRidge()), ("ARD GP", gp)):
        # The length scale of an irrelevant input rightly ends at its bound.
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            mean, sd = model.fit(x, y).predict(x_test, return_std=True)
        yield name, unscaled(mean[None], sd[None])
    deep = deep_gp.predict(x, y, x_test, steps=steps, seed=seed)
    yield "Deep GP", unscaled(deep.means, deep.sds)


def _score(predictive: Mixture, data: Split) -> dict[str, Any]:
    """For AUROC₂, a prediction is correct if its error is below the median, and its confidence is −SD."""
    errors = np.abs(predictive.mean() - data.y_test)
    return score(predictive, data) | {"correct": errors < np.median(errors), "confidence": -predictive.std()}


def run(
    replicate: int,
    *,
    problems: list[str],
    rows: int,
    test_rows: int,
    deep_gp_steps: int,
    gp_restarts: int,
    estimator: dict[str, Any],
    per_unit: dict[str, Any] | None = None,
) -> pd.DataFrame:
    table = []
    for problem in problems:
        data = split(problem, replicate, rows, test_rows)
        variants = {"RGP": estimator}
        if problem == "bowl":  # Shared weights cannot fit it.
            variants["RGP, per-unit"] = per_unit or estimator | {"weights": "per-unit", "rho": 1.0}
        for name, settings in variants.items():
            model = fit(settings, data.x, data.y, replicate)
            scores = _score(model.predictive(data.x_test), data)
            table.append({"problem": problem, "method": name, **scores, **describe(model)})
        for name, predictive in predictions(data, deep_gp_steps, gp_restarts, replicate):
            table.append({"problem": problem, "method": name, **_score(predictive, data)})
    return pd.DataFrame(table)
