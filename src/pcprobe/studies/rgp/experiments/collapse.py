"""How much of the inputs' variation survives each layer of a prior draw (e = 0, σ_g = 1, r₂/ρ² = ½)."""

from itertools import product

import numpy as np
import pandas as pd
from scipy.stats import entropy

from pcprobe.rgp.hidden import Network
from pcprobe.rgp.model import LOG_R2_MEAN, Array, Model, draw_prior, unpack
from pcprobe.studies.rgp.experiments.problems import stream

INPUTS, ROWS = 5, 64
INDEPENDENT = 1e6
"""An r₁ that makes K_t the identity: the control, a deep GP that is otherwise the same."""
COLLAPSED, EXPLODED = 1e-3, 1e3


def _measure(network: Network, x: Array) -> Array:
    """Each layer's variance over the first layer's, effective rank, and likeness to the next."""
    h = np.array(network.forward(x)[1])
    spectra = np.linalg.svd(h - h.mean(axis=1, keepdims=True), compute_uv=False) ** 2 + 1e-300
    likeness = np.append(np.diag(np.corrcoef(network.curves), 1), np.nan)
    return np.array([spectra.sum(axis=1) / spectra[0].sum(), np.exp(entropy(spectra, axis=1)), likeness])


def run(replicate: int, *, depth: int, widths: list[int], r1: list[float], draws: int) -> pd.DataFrame:
    tables = []
    for width, mean, rate in product(widths, ("zero", "linear"), [*r1, INDEPENDENT]):
        rng = stream(replicate, "collapse", width)  # the same numbers for every mean and r₁
        model, x, measured = Model(INPUTS, depth=depth, width=width), rng.standard_normal((ROWS, INPUTS)), []
        for _ in range(draws):
            theta = draw_prior(model, rng).theta
            p = unpack(theta, model.sizes)
            p.logs[:] = 0.0, np.log(rate), LOG_R2_MEAN
            if mean == "zero":
                p.beta[:] = 0
            measured.append(_measure(Network(model, theta), x))
        ratio, rank, likeness = np.stack(measured, axis=1)
        columns = {
            "layer": np.arange(depth + 1),
            "collapsed": (ratio < COLLAPSED).mean(axis=0),
            "exploded": (ratio > EXPLODED).mean(axis=0),
            "median_ratio": np.median(ratio, axis=0),
            "effective_rank": np.median(rank, axis=0),
            "likeness": likeness.mean(axis=0),
        }
        condition = {"width": width, "mean": mean, "r1": rate, "control": rate == INDEPENDENT}
        tables.append(pd.DataFrame(condition | columns))
    return pd.concat(tables, ignore_index=True)
