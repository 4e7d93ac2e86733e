import itertools

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import rankdata

from pcprobe.analysis.selection import select_alpha
from pcprobe.analysis.statistics import mean_test
from pcprobe.confidence.metrics import Undefined

SAMPLES = st.tuples(st.integers(0, 10**6), st.integers(4, 30)).map(
    lambda key: np.random.default_rng(key[0]).normal(0.002, 0.004, key[1])
)


def test_students_sleep_data(outside):
    sleep = pd.read_csv(outside("known-answers/sleep.csv"))
    result = mean_test(sleep["group1"] - sleep["group2"], "less")
    assert result["t"] == pytest.approx(-4.0621, abs=5e-5) and result["t_test"]["df"] == 9
    assert 2 * result["t_test"]["p"] == pytest.approx(0.002833, abs=1e-6)
    assert result["ci95"] == pytest.approx([-2.4598858, -0.7001142], abs=1e-6)
    assert result["effect_size"] == pytest.approx(-1.2845576, abs=1e-6)
    # One large difference makes these data fail Shapiro–Wilk, and the nine that are not zero agree in sign.
    assert (result["test"], result["p"]) == ("wilcoxon", pytest.approx(2**-9))


def test_a_small_effect_keeps_its_interval():
    assert mean_test([0.003, 0.004, 0.002, 0.003], "greater")["ci95"] == pytest.approx(
        [0.0017, 0.0043], abs=5e-5
    )


def test_the_effect_size_is_signed():
    differences = np.subtract([11, 22, 33, 44], [10, 20, 30, 40])
    sizes = [mean_test(sign * differences, "greater")["effect_size"] for sign in (1, -1)]
    assert sizes == pytest.approx([1.936, -1.936], abs=5e-4)


def test_a_tie_survives_floating_point():
    assert mean_test(np.subtract([0.3, 0.1, 0.9], [0.2, 0.2, 0.1]), "greater")["wilcoxon"]["w_plus"] == 4.5


@pytest.mark.parametrize("values", [[0, 0, 0], np.subtract([0.3, 0.2, 0.8], [0.2, 0.1, 0.7]), [1, 2]])
def test_no_variance_or_too_few_seeds_is_undefined(values):
    with pytest.raises(Undefined):
        mean_test(values, "greater")


@given(SAMPLES, st.sampled_from(["greater", "less"]))
def test_against_pingouin(values, direction):
    import pingouin

    ours, theirs = mean_test(values, direction), pingouin.ttest(values, 0, alternative=direction).iloc[0]
    assert (ours["t"], ours["t_test"]["p"]) == pytest.approx((theirs["T"], theirs["p_val"]))
    assert abs(ours["effect_size"]) == pytest.approx(theirs["cohen_d"])
    normal = pingouin.normality(values)["normal"].iloc[0]
    assert ours["test"] == ("t" if normal else "wilcoxon")


@given(st.lists(st.integers(-4, 4).filter(bool), min_size=3, max_size=7).filter(lambda v: len(set(v)) > 1))
def test_wilcoxon_against_enumeration(tenths):
    ranks = rankdata(np.abs(tenths))
    sums = np.array(list(itertools.product((0, 1), repeat=len(tenths)))) @ ranks
    noisy = (np.array(tenths) / 10 + np.arange(len(tenths))) - np.arange(len(tenths))
    observed = ranks[np.array(tenths) > 0].sum()
    assert mean_test(noisy, "less")["wilcoxon"] == pytest.approx(
        {"w_plus": observed, "p": (sums <= observed).mean()}
    )


@pytest.mark.parametrize(
    ("accuracies", "selected"),
    [
        ([0.779, 0.781, 0.780, 0.780], 1e-5),
        ([0.80, 0.70, 0.79, 0.70], 1e-5),
        ([0.80, 0.795, 0.789, 0.70], 1e-4),
        ([0.70, 0.795, 0.70, 0.80], 1e-6),
        ([0.80, 0.70, 0.70, 0.70], 1e-3),
    ],
)
def test_calibration_rule(accuracies, selected):
    rows = [
        (a, mean + shift)
        for a, mean in zip((1e-3, 1e-4, 1e-5, 1e-6), accuracies, strict=True)
        for shift in (-0.1, 0.1)
    ]
    sweep = pd.DataFrame(rows, columns=["alpha_gen", "softmax_accuracy"])
    assert select_alpha(sweep, 0.01, 1e-5)["alpha_gen"] == selected
