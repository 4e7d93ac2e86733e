"""The principal-component spectrum of each layer's response to handwritten digits, with e = 0."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.datasets import load_digits
from sklearn.preprocessing import StandardScaler

from pcprobe.rgp.hidden import Network
from pcprobe.rgp.model import Array, Draw, Model, draw_prior
from pcprobe.rgp.settings import Settings
from pcprobe.studies.rgp.experiments.fitting import diagnosis, fit
from pcprobe.studies.rgp.experiments.problems import stream

RANKS = 20
FLOOR = 1e-28  # of an eigenvalue over the first; below it is rounding error


def _log_spectra(model: Model, draw: Draw, x: Array) -> Array:
    h = np.array(Network(model, draw.theta).forward(x)[1])
    values = np.linalg.svd(h - h.mean(axis=1, keepdims=True), compute_uv=False)[:, :RANKS] ** 2
    return np.log10(values / values[:, :1] + FLOOR)


def run(replicate: int, *, rows: int, draws: int, estimator: dict[str, Any]) -> pd.DataFrame:
    """Median spectra of prior draws, with shared and per-unit weights, and of a fit to the digit's value."""
    rng = stream(replicate, "spectrum")
    images, labels = load_digits(return_X_y=True)
    chosen = rng.permutation(len(images))[:rows]
    x = StandardScaler().fit_transform(images[chosen])
    fitted = fit(estimator, x, labels[chosen], replicate)
    posterior, diagnosed = fitted.posterior_, diagnosis(fitted.diagnostics_, fitted.n_sweeps_)
    picks = rng.integers(len(posterior.draws), size=draws)
    sources = {"posterior": (posterior.model, [posterior.draws[k] for k in picks])}
    for name, weights in (("prior", "shared"), ("prior, per-unit", "per-unit")):
        model = Settings.model_validate(estimator | {"weights": weights}).model(x.shape[1], 1)
        sources[name] = model, [draw_prior(model, rng) for _ in range(draws)]
    table = [
        {"source": name, "layer": layer, "rank": rank + 1, "log10_eigenvalue": value}
        | (diagnosed if name == "posterior" else {})
        for name, (model, sample) in sources.items()
        for (layer, rank), value in np.ndenumerate(
            np.median([_log_spectra(model, d, x) for d in sample], axis=0)
        )
    ]
    return pd.DataFrame(table)
