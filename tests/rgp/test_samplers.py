"""The samplers `hmc` and `tmcmc` have the posterior as their target, and the tests that show it can fail.

The table is coarse and the noise large, so that even the paper's sampler mixes.
"""

from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from arviz_stats.base import array_stats
from rgp.validation import calibration, geweke
from scipy.special import log_softmax

from pcprobe.rgp import anchors, hmc, tmcmc
from pcprobe.rgp.model import Model, draw_innovations, draw_prior
from pcprobe.rgp.output import log_normal, regress

COARSE = Model(
    2,
    width=2,
    slope_scale=0.5,
    grid_points=3,
    grid_limit=6.0,
    periodic=False,
    noise_shape=3.0,
    noise_scale=6.0,
)
X = np.random.default_rng(0).standard_normal((2, 2))
HMC, TMCMC = partial(hmc.HamiltonianChain, steps=10), tmcmc.TransformationChain
Z_LIMIT = 4
P_LIMIT = 0.01 / 16  # over sixteen statistics


@pytest.mark.parametrize(
    ("sampler", "model"),
    [
        (HMC, COARSE),
        (HMC, Model(2, depth=2, width=3, rho=4.0, slope_scale=0.1)),
        (HMC, replace(COARSE, outputs=2, per_unit=True)),
        (TMCMC, COARSE),
        (TMCMC, replace(COARSE, outputs=2, per_unit=True, periodic=True, grid_points=7, grid_limit=3.0)),
    ],
)
def test_geweke(sampler, model):
    z = geweke(sampler, model, X, chains=50, sweeps=30, seed=0)
    assert z.abs().max(skipna=False) < Z_LIMIT, z


def test_the_choice_of_anchor_leaves_the_target_alone(monkeypatch):
    """On two rows any anchor serves, which would hide an error. Here one stalls the chain at large σ_g."""

    def lopsided(model, theta, _):
        return log_softmax([0, 4 * hmc.unpack(theta, model.sizes).logs[0]])

    monkeypatch.setattr(anchors, "place", lambda *_: np.array([[0, 0], [1e4, 1e4]]))
    monkeypatch.setattr(anchors, "log_chances", lopsided)
    z = geweke(HMC, COARSE, X, chains=40, sweeps=30, seed=0)
    assert z.abs().max(skipna=False) < Z_LIMIT, z


@pytest.mark.parametrize(("sampler", "thin"), [(HMC, 8), (TMCMC, 40)])
def test_ranks_are_uniform(sampler, thin):
    p = calibration(sampler, COARSE, X, datasets=200, draws=2, thin=thin, seed=0)
    assert p.min(skipna=False) > P_LIMIT, p


def no_jacobian(patch):
    right = tmcmc.log_split_ratio
    patch.setattr(tmcmc, "log_split_ratio", lambda *move: right(*move) - np.log(2))
    return TMCMC, 40


def no_proposal_density(patch):
    right = tmcmc.log_split_ratio
    patch.setattr(
        tmcmc, "log_split_ratio", lambda n, last, u: right(n, last, u) + log_normal(u, 0, tmcmc.SPLIT_SD)
    )
    return TMCMC, 40


def no_jacobian_of_the_amplitude(patch):
    right = hmc.log_prior
    patch.setattr(
        hmc, "log_prior", lambda model, theta: right(model, theta) - hmc.unpack(theta, model.sizes).logs[0]
    )
    return HMC, 8


@pytest.mark.parametrize("plant", [no_jacobian, no_proposal_density, no_jacobian_of_the_amplitude])
def test_a_planted_error_fails_both(plant, monkeypatch):
    sampler, thin = plant(monkeypatch)
    assert geweke(sampler, COARSE, X, chains=50, sweeps=30, seed=0).abs().max() > Z_LIMIT
    datasets = 120 if sampler is HMC else 30
    assert calibration(sampler, COARSE, X, datasets=datasets, draws=2, thin=thin, seed=0).min() < P_LIMIT


def test_the_samplers_agree_on_one_posterior():
    rng, y = np.random.default_rng(0), np.array([[3.0], [-2.0]])

    def summary(sampler, sweeps):
        chain = sampler(COARSE, X, y, draw_prior(COARSE, rng), draw_innovations(COARSE, len(X), rng), rng)
        trace = []
        for _ in range(sweeps):
            chain.sweep()
            fitted = regress(COARSE, chain.draw, X, chain.innovations)
            trace.append([*fitted.ravel(), np.log(chain.draw.noise), chain.draw.terms])
        series = np.transpose(trace)[:, None, sweeps // 10 :]
        return series.mean(axis=(1, 2)), array_stats.mcse(series)

    (fast, fast_error), (slow, slow_error) = summary(HMC, 1000), summary(TMCMC, 2000)
    assert (np.abs(fast - slow) < Z_LIMIT * np.hypot(fast_error, slow_error)).all()
    assert fast[0] - fast[1] > Z_LIMIT * fast_error[:2].sum()  # and it is not the prior
