"""The model's pieces, against dense formulas and SciPy."""

from math import factorial

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import special, stats

from pcprobe.rgp.hidden import (
    JITTER,
    Network,
    features,
    grid_correlation,
    input_factor,
    layer_factor,
    project,
)
from pcprobe.rgp.hmc import HamiltonianChain
from pcprobe.rgp.leapfrog import force, integrate
from pcprobe.rgp.model import Model, draw_innovations, draw_prior, log_prior, slab_probability, unpack
from pcprobe.rgp.output import Regression, basis
from pcprobe.rgp.start import initial_draw

seeds = st.integers(0, 2**32 - 1)


def test_basis_is_the_hermite_expansion_of_the_kernel():
    z, kappa, a = np.linspace(-4, 4, 81), 17**0.5 / 16, 1 / 16
    b = 0.5 / (a + 0.5 + kappa)
    expected = [
        ((1 - b) * b**k / (2**k * factorial(k))) ** 0.5
        * (kappa / a) ** 0.25
        * np.exp(-(kappa - a) * z**2)
        * special.eval_hermite(k, (2 * kappa) ** 0.5 * z)
        for k in range(20)
    ]
    psi = basis(z, 20)
    np.testing.assert_allclose(psi, [np.ones_like(z), z, *expected], atol=1e-12)
    np.testing.assert_allclose(psi[2:].T @ psi[2:], np.exp(-0.5 * np.subtract.outer(z, z) ** 2), atol=1e-4)


def test_basis_vanishes_far_away_without_overflow():
    assert np.abs(basis(np.array([-1e200, 40.0, 1e30]), 20)[2:]).max() < 1e-50


@given(seeds, st.integers(1, 20), st.integers(1, 30))
def test_regression_matches_the_dense_gaussian(seed, terms, rows):
    rng = np.random.default_rng(seed)
    z, y, noise = rng.normal(0, 2, rows), rng.standard_normal(rows), rng.uniform(0.01, 2)
    psi, regression = basis(z, terms), Regression(z, y, noise)
    covariance = psi.T @ psi + noise * np.eye(rows)
    assert regression.log_evidence[terms - 1] == pytest.approx(
        stats.multivariate_normal(cov=covariance).logpdf(y)
    )
    mean = regression.coefficients(terms, np.zeros(terms + 2))
    np.testing.assert_allclose(mean, psi @ np.linalg.solve(covariance, y), atol=1e-8)
    root = np.array([regression.coefficients(terms, unit) - mean for unit in np.eye(terms + 2)])
    expected = np.eye(terms + 2) - psi @ np.linalg.solve(covariance, psi.T)
    np.testing.assert_allclose(root.T @ root, expected, atol=1e-8)


@given(seeds)
def test_a_unit_is_the_gp_conditioned_on_the_whole_table(seed):
    rng = np.random.default_rng(seed)
    model = Model(1, depth=2, rho=2.0, slope_scale=0.5, periodic=False, grid_points=7)
    network, z = Network(model, draw_prior(model, rng).theta), rng.uniform(-14, 14, 5)
    (variance, r1, r2), beta, t = np.exp(network.p.logs), network.p.beta, np.arange(3)
    grid = 2.0 * np.linspace(-6, 6, 7)
    over_t = (np.exp(-r1 * np.subtract.outer(t, t) ** 2 / 2**2) + JITTER * np.eye(3)) / (1 + JITTER)
    over_z = np.exp(-r2 * np.subtract.outer(grid, grid) ** 2 / 2.0**2) + JITTER * np.eye(7)
    left, right = layer_factor(model, network.p.logs[1]).root, input_factor(model, network.p.logs[2]).root
    np.testing.assert_allclose(np.kron(left @ left.T, right @ right.T), np.kron(over_t, over_z), atol=1e-10)
    table = variance**0.5 * (left @ network.p.table @ right).ravel()
    cross = np.kron(over_t[1], np.exp(-r2 * np.subtract.outer(z, grid) ** 2 / 2.0**2))
    weights = np.linalg.solve(np.kron(over_t, over_z), cross.T).T
    mean, sd = network.moments(1, z)
    np.testing.assert_allclose(mean, beta[0] + beta[1] / 2 + beta[2] * 0.5 * z + weights @ table, atol=1e-6)
    np.testing.assert_allclose(sd**2, variance * (1 - (weights * cross).sum(axis=1)), atol=1e-6)


@given(st.floats(0.15, 2), st.floats(-500, 500))
def test_the_periodic_kernel_is_the_sum_over_shifts(r2, z):
    model = Model(1)
    shifts = z - model.grid[:, None] + 12.3 * np.arange(-50, 51)
    kernel = grid_correlation(model, np.array([z]), np.log(r2), np.eye(41))[0]
    np.testing.assert_allclose(kernel, np.exp(-r2 * shifts**2).sum(axis=1), atol=1e-6)


def test_only_the_open_table_turns_to_noise_beyond_its_ends():
    z = np.array([0.1, 5.0, 20.0])
    assert features(Model(1), z, np.log(0.5))[1].max() < 1e-6
    np.testing.assert_allclose(features(Model(1, periodic=False), z, np.log(0.5))[1], [0, 0, 1], atol=1e-5)


@given(seeds, st.sampled_from([0.1, 0.001]))
def test_the_prior_density_is_scipys(seed, spike):
    model, rng = Model(3, spike_variance=spike), np.random.default_rng(seed)

    def expected(theta):
        p = unpack(theta, model.sizes)
        w = np.append(p.w_in, p.w_hidden)
        narrow, wide = stats.norm.pdf(w, scale=spike**0.5), stats.norm.pdf(w)
        np.testing.assert_allclose(slab_probability(w, spike), wide / (narrow + wide))
        return (
            np.log(narrow + wide).sum()
            + stats.invgamma.logpdf(np.exp(p.logs[0]), 3, scale=2)
            + p.logs[0]
            + stats.norm.logpdf(p.logs[1:], [0, np.log(0.5)], [2, 0.5]).sum()
            + sum(stats.norm.logpdf(v).sum() for v in (p.bias, p.w_out, p.bias_out, p.beta, p.table))
        )

    a, b = draw_prior(model, rng).theta, draw_prior(model, rng).theta
    assert log_prior(model, a) - log_prior(model, b) == pytest.approx(expected(a) - expected(b))


@pytest.mark.parametrize("per_unit", [False, True])
def test_shared_weights_see_one_projection(per_unit):
    model, rng = Model(2, depth=3, per_unit=per_unit), np.random.default_rng(0)
    theta, x = draw_prior(model, rng).theta, rng.standard_normal((10, 2))
    w = unpack(theta, model.sizes).w_in[0]
    assert (
        np.allclose(project(model, theta, x), project(model, theta, x + np.array([w[1], -w[0]]))) != per_unit
    )


@pytest.mark.parametrize(
    "model",
    [
        Model(3, depth=2, width=3, rho=4.0, slope_scale=0.1),
        Model(2, outputs=2, width=2, per_unit=True, spike_variance=0.001),
        Model(2, width=2, periodic=False, grid_points=4, grid_limit=3.0),
    ],
)
def test_the_force_is_the_gradient_and_trajectories_reverse(model):
    rng = np.random.default_rng(1)
    x, y = rng.standard_normal((12, model.inputs)), rng.standard_normal((12, model.outputs))
    draw, e = draw_prior(model, rng), draw_innovations(model, 12, rng)
    draw.noise = 0.5
    chain = HamiltonianChain(model, x, y, draw, e, rng, steps=1)

    def density(theta):
        return chain.log_density(theta, Regression(project(model, theta, x, e), y, 0.5))

    problem = chain.problem(x[0])

    def unanchored(position):
        return force(position, problem, True)[1]

    gradient, position = force(draw.theta, problem, False)
    np.testing.assert_allclose(unanchored(position), draw.theta, atol=1e-12)
    at_anchor = np.squeeze(Network(model, draw.theta).forward(x[:1])[0])
    np.testing.assert_allclose(unpack(position, model.sizes).bias, at_anchor, atol=0.01)
    pairs = [(unanchored(position + d), unanchored(position - d)) for d in 1e-5 * np.eye(model.dimension)]
    assert np.linalg.det([(a - b) / 2e-5 for a, b in pairs]) == pytest.approx(1, abs=1e-5)
    exact = [(density(a) - density(b)) / 2e-5 for a, b in pairs]
    np.testing.assert_allclose(gradient, exact, rtol=0.02, atol=0.02)

    theta, momentum, step = (
        draw.theta.copy(),
        rng.standard_normal(model.dimension),
        np.full(model.dimension, 0.003),
    )
    assert integrate(theta, momentum, step, 20, problem)
    assert not np.allclose(theta, draw.theta)
    assert integrate(theta, -momentum, step, 20, problem)
    np.testing.assert_allclose(theta, draw.theta, atol=1e-9)
    assert not integrate(theta, momentum * np.nan, step, 20, problem)


@pytest.mark.parametrize("per_unit", [False, True])
def test_no_layer_of_a_starting_network_amplifies(per_unit):
    model, rng = Model(2, depth=6, per_unit=per_unit), np.random.default_rng(0)
    x = rng.standard_normal((30, 2))
    for _ in range(5):
        inputs = Network(model, initial_draw(model, x, x[:, :1], rng).theta).forward(x)[0]
        assert np.std(inputs, axis=1).mean(axis=1).max() < 1 + 1e-9
