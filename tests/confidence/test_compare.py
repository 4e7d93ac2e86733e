from types import SimpleNamespace

import numpy as np
import pytest
from scipy import stats
from scipy.special import softmax
from sklearn.metrics import roc_auc_score

from pcprobe.confidence.compare import compare
from pcprobe.confidence.delong import paired_test
from pcprobe.confidence.metrics import Undefined
from pcprobe.errors import InputError


def network(random, n):
    """Labels, logits, and energies that are a noisy copy of them, and so often predict another class."""
    labels = random.integers(4, size=n)
    logits = random.normal(size=(n, 4)) + 1.5 * np.eye(4)[labels]
    return labels, logits, 0.5 * random.normal(size=(n, 4)) - logits


def readouts(logits, energies):
    lowest, second = np.sort(energies, axis=1)[:, :2].T
    return (energies.argmin(axis=1), second - lowest), (logits.argmax(axis=1), softmax(logits, 1).max(axis=1))


def delta_by_sklearn(labels, logits, energies):
    probe, soft = (roc_auc_score(guess == labels, sure) for guess, sure in readouts(logits, energies))
    return probe - soft


@pytest.fixture
def data():
    return network(np.random.default_rng(0), 500)


def test_each_readout_is_scored_on_its_own_predictions(data):
    labels, logits, energies = data
    result = compare(labels, energies=energies, logits=logits)
    assert (logits.argmax(axis=1) != energies.argmin(axis=1)).mean() > 0.1
    assert result.delta == pytest.approx(delta_by_sklearn(*data))
    assert result.accuracy == {
        "energy_margin": (energies.argmin(axis=1) == labels).mean(),
        "max_probability": (logits.argmax(axis=1) == labels).mean(),
    }
    assert f"delta {result.delta:+.4f}, 95% interval" in str(result)


def test_the_interval_agrees_with_scipys_paired_bootstrap(data):
    labels, logits, energies = data
    (guess, margin), (other, top) = readouts(logits, energies)

    def area(correct, confidence):
        m, n = correct.sum(axis=-1), (~correct).sum(axis=-1)
        return ((stats.rankdata(confidence, axis=-1) * correct).sum(axis=-1) - m * (m + 1) / 2) / (m * n)

    expected = stats.bootstrap(
        (guess == labels, margin, other == labels, top),
        lambda a, x, b, y, axis: area(a, x) - area(b, y),
        paired=True,
        n_resamples=4000,
        method="percentile",
        rng=0,
    )
    result = compare(labels, energies=energies, logits=logits)
    assert result.standard_error == pytest.approx(expected.standard_error, rel=0.04)
    assert result.interval == pytest.approx(expected.confidence_interval, abs=0.15 * result.standard_error)


def test_the_interval_has_its_nominal_coverage():
    random = np.random.default_rng(1)
    truth = delta_by_sklearn(*network(random, 400_000))
    covered = 0
    for _ in range(1000):
        labels, logits, energies = network(random, 300)
        low, high = compare(labels, energies=energies, logits=logits).interval
        covered += low < truth < high
    assert 930 < covered < 970


def test_with_shared_predictions_it_is_delongs_test(data):
    labels, logits, energies = data
    (guess, margin), (_, top) = readouts(logits, energies)
    result = compare(labels, readouts={"a": (guess, margin), "b": (guess, top)}, level=0.9)
    expected = paired_test(guess == labels, margin, top, level=0.9)
    assert (result.delta, result.interval, result.p) == (expected.value, expected.interval, expected.p)


def test_every_form_of_input_gives_the_same_interval(data):
    import torch

    labels, logits, energies = data
    probe, soft = readouts(logits, energies)
    tensor = torch.tensor(energies, requires_grad=True)
    probed = SimpleNamespace(energies=tensor, prediction=tensor.argmin(1), margin=torch.tensor(probe[1]))
    expected = compare(labels, energies=energies, logits=logits).interval
    for arguments in (
        {"energies": tensor, "logits": torch.tensor(logits)},
        {"energies": probed, "probabilities": softmax(logits, axis=1)},
        {"readouts": {"mine": probed}, "logits": logits.tolist()},
        {"readouts": {"a": probe, "b": soft}},
    ):
        assert compare(torch.tensor(labels), **arguments).interval == pytest.approx(expected)
    coarse = tensor.bfloat16()
    assert compare(labels, energies=coarse, logits=logits) == compare(
        labels, energies=coarse.tolist(), logits=logits
    )


def test_another_baseline(data):
    labels, logits, energies = data
    result = compare(labels, energies=energies, logits=logits, baseline="max_logit")
    expected = roc_auc_score(logits.argmax(axis=1) == labels, logits.max(axis=1))
    assert result.auroc2["max_logit"] == pytest.approx(expected)


def test_mistakes_are_named(data):
    labels, logits, energies = data
    for arguments, message in [
        ({}, "two readouts"),
        ({"energies": energies[1:]}, "499 predictions"),
        ({"energies": np.hstack([energies, energies])}, "4 classes, and the other 8"),
        ({"energies": energies * np.nan}, "energies must be finite"),
        ({"energies": energies, "baseline": "best"}, "no score 'best'; choose from max_probability"),
        ({"energies": energies, "logits": softmax(logits, axis=1)}, "as probabilities="),
        ({"readouts": {"mine": energies}}, "must be a pair"),
        ({"readouts": {"mine": (labels > 1, logits[:, 0])}}, "not whether they are correct"),
        ({"readouts": {"mine": (labels, logits)}}, "mine: expected one confidence"),
    ]:
        with pytest.raises(InputError, match=message):
            compare(labels, **{"logits": logits} | arguments)
    with pytest.raises(Undefined, match="mine: every prediction is correct"):
        compare(labels, readouts={"mine": (labels, logits[:, 0])}, logits=logits)
    with pytest.warns(UserWarning, match="far below chance.*read as logits"):
        compare(labels, energies=-energies, logits=logits)
