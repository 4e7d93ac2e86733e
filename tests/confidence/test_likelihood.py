import numpy as np
import pytest
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax, softmax
from sklearn.metrics import log_loss

from pcprobe.confidence.likelihood import held_out_scaling, nll, temperature
from pcprobe.confidence.metrics import Undefined


def overconfident(n, by=3.0):
    """Labels drawn from softmax(z), and the logits z × `by`."""
    random = np.random.default_rng(0)
    z = 2 * random.normal(size=(n, 5))
    return by * z, (z + random.gumbel(size=z.shape)).argmax(axis=1)


def by_scipy(logits, labels):
    def loss(t):
        return -log_softmax(logits / t, axis=1)[np.arange(len(labels)), labels].mean()

    return minimize_scalar(loss, bounds=(0.01, 100), options={"xatol": 1e-9}).x


def test_nll_agrees_with_sklearn_and_does_not_saturate():
    logits, labels = overconfident(20_000, by=1)
    assert nll(logits, labels) == pytest.approx(log_loss(labels, softmax(logits, axis=1)))
    assert nll(logits, labels, temperature=2) == pytest.approx(log_loss(labels, softmax(logits / 2, axis=1)))
    assert nll([[0, 2000], [0, -np.inf]], [0, 0]) == 1000


@pytest.mark.parametrize("mask", [None, -1e9, -np.inf])
def test_the_temperature_agrees_with_scipy_whatever_masks_a_class(mask):
    logits, labels = overconfident(2000)
    expected = by_scipy(logits, labels)
    if mask is not None:
        logits = np.column_stack([logits, np.full(len(logits), mask)])
    assert temperature(logits, labels) == pytest.approx(expected, rel=1e-6)
    assert expected == pytest.approx(3, rel=0.1)


def test_each_half_is_scaled_by_the_other_halfs_temperature():
    logits, labels = overconfident(200)
    half = np.random.RandomState(0).permutation(200) % 2 == 0
    used = np.where(half, by_scipy(logits[~half], labels[~half]), by_scipy(logits[half], labels[half]))
    p = softmax(logits / used[:, None], axis=1)
    scaled = held_out_scaling(logits, labels, bins=1)
    assert scaled.nll == pytest.approx(log_loss(labels, p))
    assert scaled.ece == pytest.approx(abs(p.max(axis=1).mean() - (p.argmax(axis=1) == labels).mean()), 1e-4)


@pytest.mark.parametrize(
    ("logits", "reason"),
    [
        ([[1, 0], [0, 2]], "temperature is 0"),
        ([[0, 2], [0, 1]], "no better than chance"),
        ([[0, 2, -np.inf], [0, 1, -np.inf]], "no better than chance"),
        ([[-np.inf, 0], [0, 1]], "probability 0"),
    ],
)
def test_a_temperature_without_a_finite_optimum_is_undefined(logits, reason):
    with pytest.raises(Undefined, match=reason):
        temperature(logits, [0, 1])
