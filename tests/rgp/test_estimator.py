import warnings
from threading import Event

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import integrate, stats
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.estimator_checks import check_estimator

from pcprobe.errors import InputError
from pcprobe.rgp import RGPRegressor
from pcprobe.rgp.mixture import Mixture
from pcprobe.rgp.sampling import Runner, rounds
from pcprobe.rgp.settings import Settings

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
BRIEF = {"depth": 1, "n_chains": 2, "n_warmup": 3, "n_draws": 4, "n_steps": 5, "n_jobs": 1, "random_state": 0}
BRIEF |= {"max_sweeps": 11}


def sine(rows, seed=0):
    rng = np.random.default_rng(seed)
    x = rng.standard_normal((rows, 3))
    truth = np.sin(1.6 * x[:, 0] - 1.2 * x[:, 1])
    return x, rng.normal(truth, 0.2), truth


@pytest.fixture(scope="module")
def fitted():
    with warnings.catch_warnings(action="error"):
        return RGPRegressor(n_jobs=1, random_state=0).fit(*sine(100)[:2])


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
def test_is_a_scikit_learn_estimator():
    check_estimator(RGPRegressor(**BRIEF))


def test_learns_a_link_and_its_noise(fitted):
    x, y, truth = sine(400, seed=1)
    mean, std = fitted.predict(x, return_std=True)
    assert np.median(np.abs(mean - truth)) < 0.07
    assert np.median(std) == pytest.approx(0.2, rel=0.2)
    predictive = fitted.predictive(x)
    assert 0.9 < ((predictive.quantile(0.025) < y) & (y < predictive.quantile(0.975))).mean() < 0.99
    assert fitted.inclusion_probability_.argmin() == 2
    assert fitted.convergence(x[:20]).rhat["predictions"] < 1.05


def test_samples_follow_the_predictive(fitted):
    x = sine(2, seed=2)[0]
    draws, predictive = fitted.sample_y(x, 500, random_state=0), fitted.predictive(x)
    assert draws.shape == (2, 500)
    assert stats.kstest([predictive.cdf(draw)[0] for draw in draws.T], "uniform").pvalue > 0.001


def test_says_when_it_has_not_converged(capsys):
    with pytest.warns(ConvergenceWarning, match="predictions: R̂"):
        model = RGPRegressor(**BRIEF, sampler="tmcmc", progress=True).fit(*sine(30)[:2])
    assert not model.converged_
    assert "sweep" in capsys.readouterr().err


def test_a_fit_stops_when_it_has_converged_or_spent_its_budget(fitted):
    assert fitted.converged_ and fitted.n_sweeps_ < fitted.settings_.max_sweeps
    with pytest.warns(ConvergenceWarning, match="in 40 sweeps"):
        model = RGPRegressor(**BRIEF | {"max_sweeps": 40}).fit(*sine(30)[:2])
    assert len(model.posterior_.draws) == 2 * 4


@given(st.integers(0, 30), st.integers(4, 30), st.integers(1, 3), st.integers(0, 600))
def test_every_round_keeps_distinct_draws_from_after_the_warm_up(warm_up, draws, thin, more):
    class Counter:
        def __init__(self):
            self.draw = [0, 0]

        def sweep(self, tune):
            self.draw = [self.draw[0] + 1, self.draw[1] + tune]

    budget = warm_up + draws * thin + more
    settings = Settings(n_warmup=warm_up, n_draws=draws, thin=thin, max_sweeps=budget)
    runner = Runner(Counter(), settings)
    for window in rounds(settings):
        sweeps, tuned = np.transpose(runner.run(window, Event(), lambda: None))
        assert len(sweeps) == draws and np.diff(sweeps).min() > 0
        assert warm_up < sweeps[0] < window[0] + 2 * len(window) / draws and (tuned == warm_up).all()
    assert sweeps[-1] == budget


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ({}, {"sampler": "tempered", "table": "exact", "rho": 4, "slope_scale": 1}),
        ({"width": 20}, {"slope_scale": 0.5}),
        ({"depth": 4}, {"rho": 10}),
        ({"weights": "per-unit"}, {"sampler": "tempered", "width": 8, "rho": 2}),
        ({"weights": "per-unit", "rho": 1}, {"width": 8, "rho": 1}),
        ({"table": "open"}, {"sampler": "hmc", "slope_scale": 0.1, "n_temperatures": 1}),
        ({"sampler": "tmcmc"}, {"table": "periodic"}),
    ],
)
def test_one_setting_brings_the_defaults_that_go_with_it(given, expected):
    assert RGPRegressor(**BRIEF | given).fit(*sine(30)[:2]).settings_.plain().items() >= expected.items()


def test_per_unit_weights_learn_two_projections():
    rng = np.random.default_rng(0)
    x = rng.standard_normal((160, 2))
    y = rng.normal((x**2).sum(axis=1), 0.2)
    brief = BRIEF | {"n_warmup": 60, "n_draws": 20, "n_steps": 60, "max_sweeps": 80}
    model = RGPRegressor(weights="per-unit", **brief).fit(x[:80], y[:80])
    assert np.median(np.abs(model.predict(x[80:]) - y[80:])) < 0.25  # The noise alone gives 0.13.


def test_the_seed_decides_the_draws_and_the_threads_do_not():
    x, y, _ = sine(30)
    changes = ({}, {"n_jobs": 2}, {"random_state": 1})
    one, threaded, other = (RGPRegressor(**BRIEF | change).fit(x, y).predict(x) for change in changes)
    np.testing.assert_array_equal(one, threaded)
    assert not np.allclose(one, other)


@pytest.mark.parametrize("weights", ["shared", "per-unit"])
def test_units_of_inputs_and_outputs_do_not_matter(weights):
    x, y, truth = sine(30)
    y, scale = np.column_stack([y, truth]), np.array([1024.0, 1 / 64])
    plain = RGPRegressor(**BRIEF, weights=weights).fit(x, y)
    frame = pd.DataFrame(x * 4096, columns=list("abc"))
    scaled = RGPRegressor(**BRIEF, weights=weights).fit(frame, y * scale)
    np.testing.assert_allclose(
        scaled.predict(frame, return_std=True), scale * plain.predict(x, return_std=True)
    )
    shift = plain.predictive(x).log_density(y) - scaled.predictive(frame).log_density(y * scale)
    np.testing.assert_allclose(shift, np.log(scale).sum())
    assert scaled.sample_y(frame, 5).shape == (30, 2, 5)


def test_constant_data_are_fitted():
    model = RGPRegressor(**BRIEF).fit(np.ones((20, 2)), np.full(20, 7.0))
    assert model.predict(np.ones((1, 2))) == pytest.approx(7, abs=0.2)
    assert model.predict(np.zeros((1, 2))) == pytest.approx(7, abs=20)


@pytest.mark.parametrize(
    ("settings", "x", "y", "cause"),
    [
        ({}, (10_001, 1), (10_001,), "at most 10,000 rows"),
        ({}, (5, 1001), (5,), "at most 1,000 inputs"),
        ({}, (5, 1), (5, 21), "at most 20 outputs"),
        ({"depth": 0}, (5, 1), (5,), "depth=0"),
        ({"sampler": "nuts"}, (5, 1), (5,), "'hmc' or 'tmcmc'"),
        ({"sampler": "tempered", "table": "open"}, (5, 1), (5,), "go only with each other"),
        ({"sampler": "hmc", "n_temperatures": 3}, (5, 1), (5,), "has one temperature"),
        ({"max_sweeps": 100}, (5, 1), (5,), "max_sweeps=100 is less than"),
        ({"rho": np.nan}, (5, 1), (5,), "rho=nan"),
        ({"n_chains": np.int64(1)}, (5, 1), (5,), "greater than or equal to 2"),
    ],
)
def test_bad_input_is_refused(settings, x, y, cause):
    with pytest.raises(InputError, match=cause):
        RGPRegressor(**settings).fit(np.zeros(x), np.zeros(y))


def test_values_too_large_to_scale_are_refused():
    with pytest.raises(InputError, match="too large"):
        RGPRegressor(**BRIEF).fit(np.array([[1e200], [-1e200], [0]]), np.arange(3))


@given(st.integers(0, 2**32 - 1), st.floats(0.001, 0.999))
def test_a_mixture_agrees_with_its_own_density(seed, probability):
    rng = np.random.default_rng(seed)
    means, sds = rng.standard_normal((3, 1)), rng.uniform(0.3, 2, (3, 1))
    mixture, y = Mixture(means, sds), np.linspace(-20, 20, 8001)
    density = np.exp(Mixture(np.tile(means, len(y)), sds).log_density(y))
    assert integrate.trapezoid(y * density, y) == pytest.approx(mixture.mean()[0], abs=1e-9)
    assert integrate.trapezoid((y - mixture.mean()) ** 2 * density, y) == pytest.approx(mixture.std()[0] ** 2)
    below = np.interp(mixture.quantile(probability), y, integrate.cumulative_trapezoid(density, y, initial=0))
    assert below[0] == pytest.approx(probability, abs=1e-4)


def test_a_mixture_refuses_what_it_cannot_score():
    mixture = Mixture(np.zeros((2, 3)), np.ones((2, 1)))
    with pytest.raises(InputError, match="shape"):
        mixture.log_density(np.zeros((3, 1)))
    with pytest.raises(InputError, match="between 0 and 1"):
        mixture.quantile(95)
