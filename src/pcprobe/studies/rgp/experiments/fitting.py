"""Fit a model for the study, and score its predictions."""

import warnings
from typing import Any

import numpy as np
import pandas as pd
from sklearn.exceptions import ConvergenceWarning

from pcprobe.rgp.estimator import RGPRegressor
from pcprobe.rgp.mixture import Mixture
from pcprobe.rgp.model import TERMS, Array
from pcprobe.studies.rgp.experiments.problems import Split


def fit(settings: dict[str, Any], x: Array, y: Array, replicate: int) -> RGPRegressor:
    """On one thread. Whether the chains converged goes into the tables, so the warning is not repeated."""
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        return RGPRegressor(**settings, n_jobs=1, progress=False, random_state=replicate).fit(x, y)


def diagnosis(diagnostics: pd.DataFrame, sweeps: int) -> dict[str, float]:
    """A fit's columns on convergence. `converged` is a number, since other models' rows have none."""
    return {
        "rhat": diagnostics.rhat["predictions"],
        "ess": diagnostics.ess["predictions"],
        "rhat_noise": diagnostics.rhat["noise"],
        "rhat_terms": diagnostics.rhat["L"],
        "converged": int(diagnostics.converged.all()),
        "sweeps": sweeps,
    }


def describe(model: RGPRegressor) -> dict[str, float]:
    """The chains' diagnostics and the posterior of L."""
    terms = model.posterior_.terms
    return {
        **diagnosis(model.diagnostics_, model.n_sweeps_),
        "off_grid": model.off_grid_fraction_,
        "terms": terms.mean(),
        **{f"p_terms_{count}": (terms == count).mean() for count in TERMS},
    }


def score(predictive: Mixture, data: Split) -> dict[str, float]:
    """RMSE and log score are in units of the training targets' standard deviation."""
    errors, unit, mean = np.abs(predictive.mean() - data.y_test), data.y.std(), predictive.mean()
    return {
        "rmse": np.sqrt((errors**2).mean()) / unit,
        "log_score": predictive.log_density(data.y_test).mean() + np.log(unit),
        "coverage": (np.abs(predictive.cdf(data.y_test) - 0.5) <= 0.475).mean(),
        "excess_mse": np.nan if data.truth is None else ((mean - data.truth) ** 2).mean(),
    }
