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

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
BRIEF = {"depth": 1, "n_chains": 2, "n_warmup": 3, "n_draws": 4, "n_steps": 5, "n_jobs": 1, "random_state": 0}


def sine(rows, seed=0):
    rng = np.random.default_rng(seed)
    x = rng.standard_normal((rows, 3))
    truth = np.sin(1.6 * x[:, 0] - 1.2 * x[:, 1])
    return x, rng.normal(truth, 0.2), truth


@pytest.fixture(scope="module")
def fitted():
    settings = BRIEF | {"n_warmup": 100, "n_draws": 150, "n_steps": 50}
    return RGPRegressor(**settings).fit(*sine(100)[:2])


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
    assert fitted.convergence(x[:20]).rhat["predictions"] < 1.2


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


@pytest.mark.filterwarnings("error")
def test_is_silent_when_it_has_converged():
    rng = np.random.default_rng(0)
    x = rng.standard_normal((8, 1))
    settings = BRIEF | {"n_warmup": 100, "n_draws": 1000, "n_steps": 40, "width": 1}
    assert RGPRegressor(**settings).fit(x, x[:, 0] + 0.5 * rng.standard_normal(8)).converged_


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


@pytest.mark.parametrize(
    ("settings", "x", "y", "cause"),
    [
        ({}, (10_001, 1), (10_001,), "at most 10,000 rows"),
        ({}, (5, 1001), (5,), "at most 1,000 inputs"),
        ({}, (5, 1), (5, 21), "at most 20 outputs"),
        ({"depth": 0}, (5, 1), (5,), "depth=0"),
        ({"sampler": "nuts"}, (5, 1), (5,), "'hmc' or 'tmcmc'"),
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
