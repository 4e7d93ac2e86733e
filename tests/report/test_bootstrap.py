import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import roc_auc_score

from pcprobe.analysis.robustness_bootstrap import (
    draw_weights,
    mean_over_seeds,
    ranking,
    weighted_auroc2,
)
from pcprobe.confidence.delong import auroc2_interval
from pcprobe.confidence.readouts.logits import held_out_temperatures

IMAGES = st.lists(
    st.tuples(st.booleans(), st.integers(0, 4), st.integers(0, 5), st.booleans()), min_size=1, max_size=25
)


@given(IMAGES)
def test_weighted_auroc2_counts_the_pairs_of_any_subset(images):
    correct, confidence, weights, kept = (np.array(column) for column in zip(*images, strict=True))
    ranked = ranking(correct, confidence)
    (found,) = weighted_auroc2(ranked[kept[ranked]], correct, weights.astype(np.uint8)[:, None])
    right, wrong = (np.repeat(confidence, weights * kept * side) for side in (correct, ~correct))
    pairs = [(a > b) + (a == b) / 2 for a in right for b in wrong]
    assert found == pytest.approx(np.mean(pairs) if pairs else np.nan, nan_ok=True)


def test_resamples_agree_with_sklearn_and_spread_as_delong_says():
    random = np.random.default_rng(1)
    correct = random.random(800) < 0.75
    confidence, weights = (random.normal(size=800) + correct).round(1), draw_weights([800], 1000, [0])
    draws = weighted_auroc2(ranking(correct, confidence), correct, weights)
    for column in range(4):
        assert draws[column] == pytest.approx(
            roc_auc_score(correct, confidence, sample_weight=weights[:, column])
        )
    assert draws[1:].std() == pytest.approx(auroc2_interval(correct, confidence).standard_error, rel=0.08)


@pytest.mark.parametrize("images", [65_535, 66_000, 300_000])
def test_many_images_do_not_overflow_the_counts(images):
    correct = np.arange(images) % 2 == 0
    confidence = np.random.default_rng(0).normal(size=images) + 5 * correct
    weights = draw_weights([images], 1, [0])
    expected = [roc_auc_score(correct, confidence, sample_weight=column) for column in weights.T]
    assert weighted_auroc2(ranking(correct, confidence), correct, weights) == pytest.approx(expected)


@given(st.integers(1, 30), st.integers(0, 30))
def test_each_stratum_keeps_its_size(first, second):
    weights = draw_weights([first, second], 9, [first])
    assert (weights[:, 0] == 1).all()
    assert (weights[:first].sum(0) == first).all() and (weights[first:].sum(0) == second).all()


def test_an_undefined_value_spoils_only_the_resamples_that_draw_it():
    values, weights = np.array([[1, 1, 1], [3, np.nan, np.nan]]), np.array([[1, 2, 1], [1, 0, 1]])
    np.testing.assert_array_equal(mean_over_seeds(values, weights), [2, 1, np.nan])


@pytest.mark.parametrize(("registered", "fold"), [(20, slice(0, 20)), (60, slice(0, 60, 2))])
def test_no_image_helps_to_fit_its_own_temperature(registered, fold):
    logits = np.random.default_rng(0).normal(size=(60, 4)) + np.array([1.5, 0, 0, 0])
    relabelled = logits[:, 0].copy()
    relabelled[fold] = logits[fold, 1]
    before, after = (held_out_temperatures(logits, true, registered) for true in (logits[:, 0], relabelled))
    own = np.isin(np.arange(60), np.arange(60)[fold])
    np.testing.assert_array_equal(before == after, own)
