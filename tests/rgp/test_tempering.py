"""The default sampler has the posterior as its target, and crosses between its modes."""

from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from arviz_stats.base import array_stats
from hypothesis import given
from hypothesis import strategies as st
from rgp.validation import calibration, geweke
from scipy import special, stats

from pcprobe.rgp import density, ring, tempering
from pcprobe.rgp.hidden import features, project
from pcprobe.rgp.model import LOG_TERMS_PRIOR, TERMS, unpack
from pcprobe.rgp.output import basis
from pcprobe.rgp.settings import Settings
from pcprobe.rgp.start import initial_points
from pcprobe.rgp.tempering import TemperedChain, make_target

X = np.random.default_rng(0).standard_normal((5, 2))
Z_LIMIT = 4
P_LIMIT = 0.01 / 15  # over fifteen statistics


def model_of(outputs=1, **settings):
    return Settings(sampler="tempered", **settings).model(2, outputs)


NOISY = replace(model_of(width=2, rho=1), noise_shape=3.0, noise_scale=6.0)


class FromDraw:
    """A tempered chain that starts at a draw, and whose y can be replaced, as `validation` needs."""

    def __init__(self, model, x, y, draw, innovations, rng, rungs=1, change=lambda target: target):
        theta, z = draw.theta.copy(), project(model, draw.theta, x)
        p = unpack(theta, model.sizes)
        lengths = np.sqrt(rng.chisquare(model.width, len(p.w_out)))  # which the draw does not keep
        p.w_out[:] *= (lengths / np.linalg.norm(p.w_out, axis=1))[:, None]
        p.bias_out[:] = z.mean(axis=0)
        point = np.r_[theta, np.log(z.std(axis=0)[: len(p.w_out)]), np.log(draw.noise)]
        self.chain = TemperedChain(
            model, change(make_target(model, x, y)), np.tile(point, (rungs, 1)), rng, 8
        )
        self.y, self.innovations = y, innovations

    def sweep(self):
        chain = self.chain
        chain.target.y[:] = self.y.T.ravel()
        chain.ladder.log_evidence[0] = density.log_evidence(chain.points[0], chain.target)
        chain.sweep()
        self.draw = chain.draw


@given(st.floats(0.15, 0.7), st.floats(-50, 50), st.floats(-3, 3))
def test_an_exact_table_has_the_papers_kernel_and_leaves_nothing_open(r2, z, apart):
    phi, v = features(model_of(rho=1), np.array([z, z + apart]), np.log(r2))
    assert phi[0] @ phi[1] == pytest.approx(np.exp(-r2 * apart**2), abs=1e-4)
    assert phi[0] @ phi[0] == pytest.approx(1) and not v.any()


@pytest.mark.parametrize("reference", [None, X[:3] + 1])
@pytest.mark.parametrize(
    "model",
    [
        model_of(depth=3, width=3),
        model_of(outputs=2, rho=1, spike_variance=0.001),
        model_of(outputs=2, weights="per-unit", width=3),
        model_of(outputs=2, weights="per-unit", width=1),
    ],
)
def test_the_compiled_density_is_the_dense_one_and_has_its_gradient(model, reference):
    rng = np.random.default_rng(1)
    y = rng.standard_normal((len(X), model.outputs))
    target, point = make_target(model, X, y, reference), initial_points(model, X, y, 2, rng)[1]
    theta = density.complete(point, target, rng)[0]
    np.testing.assert_allclose(ring.project(model, theta, X), project(model, theta, X), atol=1e-9)
    z = project(model, theta, X if reference is None else reference)
    np.testing.assert_allclose(z.std(axis=0), model.scales.spread, rtol=1e-6)
    np.testing.assert_allclose(z.mean(axis=0), unpack(point[: len(theta)], model.sizes).bias_out, atol=1e-8)

    psi = model.scales.coefficient_sd * basis(project(model, theta, X).ravel(), 20)
    covariances = (psi[: n + 2].T @ psi[: n + 2] + np.exp(point[-1]) * np.eye(y.size) for n in TERMS)
    each = [stats.multivariate_normal(cov=covariance).logpdf(y.ravel()) for covariance in covariances]
    expected = special.logsumexp(each + LOG_TERMS_PRIOR) + y.size / 2 * np.log(2 * np.pi)
    assert density.log_evidence(point, target) == pytest.approx(expected)

    def log_density(point):
        return density.log_prior(point, target, 0 * point) + density.log_evidence(point, target)

    gradient = np.empty(len(point))
    density.log_prior(point, target, gradient)
    density.evaluate(point, target, gradient)
    differences = [
        (log_density(point + d) - log_density(point - d)) / 2e-6 for d in 1e-6 * np.eye(len(point))
    ]
    np.testing.assert_allclose(gradient, differences, rtol=0.005, atol=0.005)


@pytest.mark.parametrize(
    "model",
    [
        replace(NOISY, depth=2),
        model_of(),
        replace(model_of(outputs=2, weights="per-unit", width=2), noise_shape=3.0, noise_scale=1.0),
    ],
)
def test_geweke(model):
    """On one rung: a new y would leave any others out of equilibrium."""
    z = geweke(FromDraw, model, X, chains=40, sweeps=20, seed=0)
    assert z.abs().max(skipna=False) < Z_LIMIT, z


def test_ranks_are_uniform():
    p = calibration(partial(FromDraw, rungs=3), NOISY, X, datasets=200, draws=2, thin=10, seed=0)
    assert p.min(skipna=False) > P_LIMIT, p


def test_a_planted_error_fails_both():
    """The Jacobian of log σ² is dropped."""
    broken = partial(FromDraw, change=lambda target: target._replace(noise_shape=target.noise_shape + 1))
    assert geweke(broken, NOISY, X, chains=40, sweeps=20, seed=0).abs().max() > Z_LIMIT
    assert calibration(broken, NOISY, X, datasets=200, draws=2, thin=5, seed=0).min() < P_LIMIT


def two_modes(rungs, sweeps, seed=0):
    """Each draw's |w₂/w₁| and log evidence, on data that the first input and the diagonal both explain.

    The rows lie on the two lines that bisect those directions, so the likelihood is the same at both, and it
    is narrow. The layers are linear, so it does not depend on the length of w.
    """
    angle, lengths = np.pi / 8, np.linspace(-2, 2, 20)
    lines = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
    x = np.vstack([np.outer(lengths / line[0], line) for line in lines])
    model, y, rng = model_of(rho=1000, spike_variance=0.03), x[:, :1] ** 2 - 1, np.random.default_rng(seed)
    points = initial_points(model, x, y, rungs, rng)
    points[:, :2] = 0.7  # the lighter mode
    chain, found = TemperedChain(model, make_target(model, x, y), points, rng, 10), []
    for sweep in range(150 + sweeps):
        chain.sweep(tune=sweep < 150)
        found.append((abs(chain.points[0, 1] / chain.points[0, 0]), chain.ladder.log_evidence[0]))
    return np.transpose(found[150:])


def test_separate_modes_have_their_known_masses(monkeypatch):
    def prior(angle):
        """The density of the direction of w, under each pairing of spike and slab."""
        sds = [(a, b) for a in (0.03**0.5, 1) for b in (0.03**0.5, 1)]
        return sum(1 / (a * b * ((np.cos(angle) / a) ** 2 + (np.sin(angle) / b) ** 2)) for a, b in sds)

    mass = prior(0) / (prior(0) + prior(np.pi / 4))
    slopes, evidence = np.stack([two_modes(5, 2000, seed) for seed in range(11)], axis=1)
    assert (np.minimum(slopes, np.abs(slopes - 1)) < 0.15).mean() > 0.999
    # Now and then a chain stays long in one mode, hence the median. Equal masses would be twice as far off.
    assert abs(np.median((slopes < 0.5).mean(axis=1)) - mass) < (mass - 0.5) / 2

    # One rung seldom crosses, but the modes are alike, so it knows what evidence the first rung should have.
    lone_slopes, lone_evidence = two_modes(1, 800)
    assert np.diff(lone_slopes < 0.5).mean() < np.diff(slopes < 0.5).mean() / 5

    def z_score(evidence):
        errors = [array_stats.mcse(np.atleast_2d(each)) for each in (evidence, lone_evidence)]
        return abs(evidence.mean() - lone_evidence.mean()) / np.hypot(*errors)

    assert z_score(evidence) < Z_LIMIT
    right = tempering.log_swap_odds
    monkeypatch.setattr(tempering, "log_swap_odds", lambda *ladder: -right(*ladder))
    assert z_score(two_modes(5, 200)[1]) > Z_LIMIT
