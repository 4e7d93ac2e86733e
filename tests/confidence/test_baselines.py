from decimal import Decimal, localcontext

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import optimize, special, stats

from pcprobe.confidence.baselines import BASELINES, fit_temperature
from pcprobe.confidence.metrics import auroc2
from pcprobe.confidence.predictions import from_logits, from_probabilities
from pcprobe.errors import InputError

pytestmark = pytest.mark.filterwarnings("error")
SOFTMAX_SCORES = ["max_probability", "probability_margin", "entropy"]


def textbook(logits):
    p, z = np.sort(special.softmax(logits, axis=1)), np.sort(logits)
    centred = z - z.mean(axis=1, keepdims=True)
    return {
        "max_probability": p[:, -1],
        "probability_margin": p[:, -1] - p[:, -2],
        "logit_margin": z[:, -1] - z[:, -2],
        "entropy": -stats.entropy(p, axis=1),
        "max_logit": z[:, -1],
        "pnorm_logit": centred[:, -1] / np.linalg.norm(centred, axis=1),
    }


@pytest.mark.parametrize("classes", [3, 10])
def test_scores_rank_like_their_definitions(classes):
    logits = np.random.default_rng(0).normal(size=(500, classes)) * 2
    expected = textbook(logits)
    assert expected.keys() == BASELINES.keys()
    for name, score in BASELINES.items():
        assert (score(logits).argsort() == expected[name].argsort()).all(), name


@given(st.lists(st.integers(-80, 80), min_size=2, max_size=5))
def test_saturated_scores_agree_with_hundred_digit_arithmetic(row):
    with localcontext(prec=100):
        weights = sorted(Decimal(each).exp() for each in row)
        p = [each / sum(weights) for each in weights]
        entropy = -sum(each * each.ln() for each in p)
        expected = [(p[-1] / (1 - p[-1])).ln(), -(1 - p[-1] + p[-2]).ln(), -entropy.ln()]
    assert [BASELINES[name]([row])[0] for name in SOFTMAX_SCORES] == pytest.approx(list(map(float, expected)))


@pytest.mark.parametrize("name", [*SOFTMAX_SCORES, "logit_margin", "max_logit"])
@pytest.mark.parametrize("gaps", [(40, 50, 60), (4000, 5000, 6000)])
@pytest.mark.parametrize("classes", [2, 10])
def test_saturation_makes_no_ties(name, gaps, classes):
    logits = np.zeros((3, classes), dtype=np.float32)
    logits[:, 0] = gaps
    assert auroc2([0, 1, 1], BASELINES[name](logits)) == 1


@pytest.mark.parametrize("name", BASELINES)
def test_tied_top_logits_give_finite_scores_below_a_clear_winner(name):
    scores = BASELINES[name](np.array([[0, 0, 0], [5000, 5000, 0], [9000, 0, 0]], dtype=np.float32))
    assert scores.dtype == np.float64
    assert np.isfinite(scores).all()
    assert scores[0] <= scores[1] < scores[2]


@given(st.permutations([0.1, 0.7, -2.3, 1.9, 0.4]))
def test_class_order_cannot_break_a_tie(row):
    for score in BASELINES.values():
        assert score([row]) == score([sorted(row)])


def test_two_class_pnorm_is_one_tie_and_not_rounding_noise():
    assert len(set(BASELINES["pnorm_logit"](np.random.default_rng(0).normal(size=(100, 2))))) == 1


def test_temperature_by_hand():
    # Right three times in four with a gap of 1, so 1/T = log 3.
    assert fit_temperature([[1, 0]] * 4, [1, 1, 1, 0]) == pytest.approx(1 / np.log(3))


@pytest.mark.parametrize("scale", [1e-3, 1, 1e4])
def test_temperature_minimises_the_loss_at_any_scale(scale):
    random = np.random.default_rng(0)
    logits = random.normal(size=(400, 5))
    true = logits[np.arange(400), (2 * logits + random.gumbel(size=logits.shape)).argmax(axis=1)]
    best = optimize.minimize_scalar(
        lambda t: (special.logsumexp(logits / t, axis=1) - true / t).mean(), bounds=(0.1, 10)
    )
    assert fit_temperature(logits * scale, true * scale) == pytest.approx(best.x * scale, rel=1e-4)


def test_temperature_stays_usable_without_an_optimum():
    assert 0 < fit_temperature([[1, 0]], [1]) < 0.01
    assert 1e4 < fit_temperature([[1, 0]], [0]) < np.inf


def test_logits_and_their_probabilities_give_the_same_predictions():
    random = np.random.default_rng(0)
    logits, labels = random.normal(size=(20_000, 7)), random.integers(7, size=20_000)
    first, second = from_logits(logits, labels), from_probabilities(special.softmax(logits, axis=1), labels)
    assert (first.correct == second.correct).all()
    np.testing.assert_allclose(first.probabilities["max_probability"], second.scores["max_probability"])
    for name, score in second.scores.items():
        assert (score.argsort() == first.scores[name].argsort()).all(), name


def test_probabilities_of_zero_give_finite_scores():
    for score in from_probabilities([[0.5, 0.5, 0], [0.9, 0.1, 0], [1, 0, 0]], [0, 0, 0]).scores.values():
        assert -np.inf < score[0] < score[1] < score[2] < np.inf


@pytest.mark.parametrize(
    ("logits", "labels", "cause"),
    [
        ([[0, np.nan]], [0], r"\[0, 1\] is nan"),
        ([1, 2], [0, 0], "shape is"),
        ([[1, 2]], [0, 1], "1 predictions"),
        ([[1, 2], [1, 2]], [1, 2], "0 to 1, but the one at index 1 is 2"),
        ([[1, 2]], ["cat"], "'cat'"),
    ],
)
def test_bad_outputs_are_refused(logits, labels, cause):
    with pytest.raises(InputError, match=cause):
        from_logits(logits, labels)
