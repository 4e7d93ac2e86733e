import numpy as np
import pytest
from hypothesis import given, reject
from hypothesis import strategies as st
from scipy.special import ndtr

from pcprobe.confidence.metad import meta_d, quantile_ratings, rating_counts
from pcprobe.confidence.metrics import Undefined
from pcprobe.errors import InputError
from pcprobe.tables import numbers, read_table

pytestmark = pytest.mark.filterwarnings("error")


def test_published_counts(outside):
    table = read_table(outside("known-answers/hmetad_example_counts.csv"))
    counts = [numbers(table, "nR_S1"), numbers(table, "nR_S2")]
    fit = meta_d(counts)
    assert fit.padding == 1 / 8
    assert (fit.d_prime, fit.meta_d_prime, fit.m_ratio) == pytest.approx((1.535, 1.634, 1.064), abs=5e-4)
    assert meta_d(counts, padding=0).meta_d_prime == pytest.approx(1.653849, abs=1e-6)


def expected_counts(d_prime, criterion, meta, steps):
    """Responses from an observer with `d_prime`, and ratings from one with `meta` and the same c/d′."""
    centre, reach = meta * criterion / d_prime, np.cumsum(steps)
    edges = np.r_[-np.inf, centre - 1.3 * reach[::-1], centre, centre + reach, np.inf]
    rows = []
    for side, trials in ((-0.5, 700), (0.5, 300)):
        first, second = np.diff(ndtr(edges - side * meta)).reshape(2, -1)
        chose_first = ndtr(criterion - side * d_prime)
        rows.append(
            trials * np.r_[chose_first * first / first.sum(), (1 - chose_first) * second / second.sum()]
        )
    return np.array(rows)


@given(
    st.floats(0.4, 3),
    st.floats(-0.6, 0.6),
    st.floats(-1, 3),
    st.lists(st.floats(0.2, 0.6), min_size=1, max_size=5),
)
def test_a_biased_observer_is_recovered(d_prime, criterion, meta, steps):
    counts = expected_counts(d_prime, criterion, meta, steps)
    fit = meta_d(counts, padding=0)
    assert (fit.d_prime, fit.criterion, fit.meta_d_prime) == pytest.approx(
        (d_prime, criterion, meta), abs=1e-3
    )
    assert meta_d(counts[::-1, ::-1], padding=0).meta_d_prime == pytest.approx(meta, abs=1e-3)


def test_simulated_trials_of_an_ideal_observer_have_an_m_ratio_of_one():
    random = np.random.default_rng(0)
    stimulus = random.integers(2, size=200_000)
    evidence = random.normal(1.5 * stimulus - 0.4)
    ratings = quantile_ratings(abs(evidence), 4)
    fit = meta_d(rating_counts(stimulus, evidence > 0, ratings))
    assert np.bincount(ratings).tolist() == [50_000] * 4
    assert (fit.d_prime, fit.m_ratio) == pytest.approx((1.5, 1), abs=0.02)


def test_counts_run_from_surely_first_to_surely_second():
    counts = rating_counts([0, 0, 1, 1], [0, 1, 1, 1], [30, 10, 30, 30], scale=[10, 20, 30])
    assert counts.tolist() == [[1, 0, 0, 1, 0, 0], [0, 0, 0, 0, 0, 2]]


def test_quantile_ratings_keep_ties_together():
    assert quantile_ratings([9, 1, 9, 9, 2, 9], 2).tolist() == [1, 0, 1, 1, 0, 1]


@pytest.mark.parametrize(
    ("counts", "padding", "reason"),
    [
        ([[5, 5, 5, 5], [5, 5, 5, 5]], None, "d′ is 0"),
        ([[5, 5, 0, 0], [0, 0, 5, 5]], None, "every prediction is correct"),
        ([[5, 5, 2, 1], [0, 0, 0, 0]], None, "one of the two stimuli"),
        ([[5, 5, 0, 0], [2, 1, 0, 0]], None, "one of the two responses"),
        ([[9, 0, 0, 2], [3, 0, 0, 8]], None, "same rating"),
        ([[9, 4, 2, 0], [1, 2, 4, 8]], 0, "never occurs"),
    ],
)
def test_uninformative_counts_are_undefined(counts, padding, reason):
    with pytest.raises(Undefined, match=reason):
        meta_d(counts, padding=padding)


@given(st.lists(st.integers(1, 500), min_size=12, max_size=12))
def test_which_class_comes_first_does_not_matter(cells):
    counts = np.reshape(cells, (2, 6))
    try:
        fit = meta_d(counts)
    except Undefined:
        reject()
    assert meta_d(counts[::-1, ::-1]).meta_d_prime == pytest.approx(fit.meta_d_prime, abs=1e-4)


@pytest.mark.parametrize(
    "counts", [[1, 2, 3, 4], [[1, 2, 3]] * 2, [[1, 2, 3, -4]] * 2, [[1, 2, 3, np.nan]] * 2]
)
def test_malformed_counts_are_refused(counts):
    with pytest.raises(InputError, match="counts"):
        meta_d(counts)
