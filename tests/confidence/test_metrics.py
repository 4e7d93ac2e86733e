import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn.metrics import brier_score_loss, roc_auc_score, roc_curve
from sklearn.metrics import log_loss as sklearn_log_loss

from pcprobe.confidence import metrics
from pcprobe.confidence.calibration import brier, ece, log_loss
from pcprobe.confidence.delong import auroc2_interval, paired_test
from pcprobe.confidence.metrics import Undefined, augrc, aurc, auroc2
from pcprobe.confidence.predictions import from_probabilities
from pcprobe.errors import InputError


@st.composite
def trials(draw):
    """At least two of each outcome, and two heavily tied scores."""
    correct = [True, True, False, False, *draw(st.lists(st.booleans(), max_size=25))]
    score = st.lists(st.integers(-3, 3), min_size=len(correct), max_size=len(correct))
    return np.array(correct), np.array(draw(score)), np.array(draw(score))


def wins(correct, score):
    return (np.sign(score[correct][:, None] - score[~correct]) + 1) / 2


def pairwise_standard_error(table):
    return np.sqrt(stats.sem(table.mean(axis=0)) ** 2 + stats.sem(table.mean(axis=1)) ** 2)


@given(trials())
def test_auroc2_agrees_with_sklearn_and_with_counting_pairs(data):
    correct, score, _ = data
    assert auroc2(correct, score) == pytest.approx(roc_auc_score(correct, score))
    assert auroc2(correct, score) == pytest.approx(wins(correct, score).mean())
    false, true = metrics.roc_curve(correct, score)
    assert np.trapezoid(true, false) == pytest.approx(roc_auc_score(correct, score))


@given(trials())
def test_aurc_agrees_with_trying_every_threshold(data):
    correct, score, _ = data
    area, coverage, risk = 0, 0, None
    for threshold in sorted(set(score), reverse=True):
        kept = score >= threshold
        new_risk = 1 - correct[kept].mean()
        area += (kept.mean() - coverage) * (new_risk + (new_risk if risk is None else risk)) / 2
        coverage, risk = kept.mean(), new_risk
    assert aurc(correct, score) == pytest.approx(area)


@given(trials(), st.sampled_from([0.5, 0.75, 0.95, 1]))
def test_fpr_agrees_with_sklearns_curve(data, tpr):
    correct, score, _ = data
    false, true, _ = roc_curve(correct, score, drop_intermediate=False)
    assert metrics.fpr_at_tpr(correct, score, tpr=tpr) == pytest.approx(false[true >= tpr].min())


@given(trials(), st.sampled_from([0, 0.05, 0.25, 0.5, 0.8, 1]))
def test_operating_points_agree_with_trying_every_threshold(data, share):
    correct, score, _ = data
    points = [((score >= each).mean(), (~correct[score >= each]).mean()) for each in set(score)]
    _, risk = min(point for point in points if point[0] >= share)
    coverage = max((point[0] for point in points if point[1] <= share), default=0)
    assert metrics.risk_at_coverage(correct, score, coverage=share) == pytest.approx(risk)
    assert metrics.coverage_at_risk(correct, score, risk=share) == pytest.approx(coverage)


def test_an_operating_point_that_is_met_exactly_counts():
    correct, score = [1] * 19 + [0, 1, 0], -np.arange(22)
    assert metrics.fpr_at_tpr(correct, score) == 0  # 19 of 20 is 95%.
    assert metrics.coverage_at_risk(correct[:20], score[:20]) == 1  # 1 of 20 is 5%.
    with pytest.raises(InputError, match="within 0 to 1, not 80"):
        metrics.risk_at_coverage(correct, score, coverage=80)


@given(trials())
def test_unfamiliar_auroc_and_log_loss_agree_with_sklearn(data):
    flag, score, _ = data
    assert metrics.unfamiliar_auroc(flag, score) == pytest.approx(roc_auc_score(~flag, -score))
    assert log_loss(flag, (score + 4) / 8) == pytest.approx(sklearn_log_loss(flag, (score + 4) / 8))


@given(trials())
def test_augrc_follows_from_auroc2_and_accuracy(data):
    correct, score, _ = data
    a = correct.mean()
    expected = (1 - wins(correct, score).mean()) * a * (1 - a) + (1 - a) ** 2 / 2
    assert augrc(correct, score) == pytest.approx(expected)


@given(trials(), st.integers(0, 1000))
def test_the_order_of_tied_rows_does_not_matter(data, seed):
    correct, score, _ = data
    order = np.random.default_rng(seed).permutation(len(score))
    for metric in (auroc2, aurc, augrc):
        assert metric(correct[order], score[order]) == metric(correct, score)


def test_tiny_scores_are_not_ties():
    assert auroc2([0, 1, 1], [1e-12, 2e-12, 3e-12]) == 1


def test_a_backwards_score_is_not_flipped():
    assert auroc2([0, 1, 1], [3, 2, 1]) == 0
    assert augrc([0, 1, 1], [3, 2, 1]) == pytest.approx(5 / 18)
    assert aurc([0, 1, 1], [3, 2, 1]) == pytest.approx((1 + 3 / 4 + 5 / 12) / 3)


@pytest.mark.parametrize(("outcome", "reason"), [(1, "every prediction is correct"), (0, "no prediction is")])
def test_one_outcome_leaves_auroc2_undefined_but_not_risk(outcome, reason):
    for metric in (auroc2, auroc2_interval, metrics.roc_curve):
        with pytest.raises(Undefined, match=reason):
            metric([outcome] * 3, [1, 2, 3])
    assert aurc([outcome] * 3, [1, 2, 3]) == pytest.approx(1 - outcome)


@pytest.mark.parametrize(
    ("correct", "score", "cause"),
    [
        ([0, 1], [1, np.nan], "NaN at index 1"),
        ([0, 2], [1, 2], "0 and 1"),
        ([0, 1], [1, 2, 3], "shapes"),
        ([0, 1], ["a", "b"], "numbers"),
        ([], [], "no predictions"),
    ],
)
def test_bad_arrays_are_refused(correct, score, cause):
    with pytest.raises(InputError, match=cause):
        auroc2(correct, score)


def test_a_published_classifier(outside):
    data = from_probabilities(
        np.load(outside("known-answers/cifar10_test_set_pyx.npy")),
        np.load(outside("known-answers/cifar10_test_set_original_labels.npy")),
    )
    found = [metric(data.correct, data.scores["max_probability"]) for metric in (auroc2, aurc, augrc)]
    assert data.correct.mean() == 0.9294
    assert found == pytest.approx([0.9243500483, 0.0084884518, 0.007456], abs=1e-6)
    assert auroc2(data.correct, data.scores["probability_margin"]) == pytest.approx(0.9231695370, abs=1e-6)


@given(trials())
def test_delong_agrees_with_the_table_of_all_pairs(data):
    correct, first, second = data
    table = wins(correct, first)
    estimate, error = auroc2_interval(correct, first, level=0.9), pairwise_standard_error(table)
    assert estimate.standard_error == pytest.approx(error)
    assert estimate.interval == pytest.approx(
        np.clip(table.mean() + np.array([-1, 1]) * 1.6448536 * error, 0, 1), abs=1e-6
    )

    table -= wins(correct, second)
    if (error := pairwise_standard_error(table)) < 1e-12:
        with pytest.raises(Undefined, match="no variance"):
            paired_test(correct, first, second)
    else:
        test = paired_test(correct, first, second)
        assert (test.value, test.z) == pytest.approx((table.mean(), table.mean() / error))
        assert test.p == pytest.approx(2 * stats.norm.sf(abs(table.mean()) / error))


def test_delong_has_its_nominal_coverage_and_size():
    random, correct = np.random.default_rng(0), np.arange(300) < 200
    covered = rejected = 0
    for _ in range(1000):
        first, second = correct + 0.8 * random.normal(size=300) + 0.6 * random.normal(size=(2, 300))
        low, high = auroc2_interval(correct, first).interval
        covered += low < stats.norm.cdf(2**-0.5) < high
        rejected += paired_test(correct, first, second).p < 0.05
    assert 930 < covered < 970
    assert 30 < rejected < 70


def test_one_error_gives_no_standard_error():
    with pytest.raises(Undefined, match="at least two"):
        auroc2_interval([0, 1, 1], [1, 2, 3])


def test_ece_bins_include_their_upper_edge():
    # {0, 0.5} has accuracy 1/2 and mean 0.25; {0.6, 1, 1} has accuracy 2/3 and mean 2.6/3.
    assert ece([0, 1, 1, 0, 1], [0, 0.5, 0.6, 1, 1], bins=2) == pytest.approx((0.5 + 0.6) / 5)
    assert ece([1, 0], [0.3, 0.31], bins=10) == pytest.approx((0.7 + 0.31) / 2)


@given(trials())
def test_brier_agrees_with_sklearn(data):
    correct, probability = data[0], (data[1] + 3) / 6
    assert brier(correct, probability) == pytest.approx(brier_score_loss(correct, probability))


@pytest.mark.parametrize("metric", [ece, brier])
def test_calibration_needs_a_probability(metric):
    with pytest.raises(Undefined, match="not a probability"):
        metric([0, 1], [0.5, 1.5])


def test_the_core_and_the_command_line_import_nothing_heavy():
    code = (
        "import sys, pcprobe.commands.score, pcprobe.confidence.summary, pcprobe.confidence.compare;"
        "print(*{'scipy', 'pandas', 'torch', 'matplotlib'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).split() == []
