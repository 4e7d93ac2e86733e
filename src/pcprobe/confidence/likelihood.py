"""How much probability a classifier gives to the true class, and the temperature at which it gives most.

`logits` is (n, k), and `labels` is (n,) class indices. For energies, pass them negated.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from pcprobe.confidence.baselines import fit_temperature
from pcprobe.confidence.calibration import BINS, ece
from pcprobe.confidence.metrics import Undefined
from pcprobe.confidence.outputs import IMPOSSIBLE, ClassOutputs
from pcprobe.errors import InputError

MASKED = 300
"""A class counts as masked out if it trails the top logit this many times further than any true class."""


@dataclass(frozen=True)
class Scaled:
    """Metrics of softmax(logits / T), where no row's T was fitted on that row."""

    nll: float
    ece: float


def nll(logits: ArrayLike, labels: ArrayLike, *, temperature: float = 1.0) -> float:
    """The negative log-likelihood: the mean of −log softmax(logits / temperature)[label], in nats."""
    if not 0 < temperature < np.inf:
        raise InputError(f"a temperature must be positive and finite, not {temperature}")
    outputs = ClassOutputs.of("logits", logits, labels)
    return float(_log_losses(outputs, temperature).mean())


def nll_of(outputs: ClassOutputs) -> float:
    """`nll` for outputs of any kind. Probabilities are taken as they are, and not renormalised."""
    if outputs.kind == "probabilities":
        return float(-_true_logits(outputs.logits(), outputs.labels).mean())
    return float(_log_losses(outputs, 1.0).mean())


def temperature(logits: ArrayLike, labels: ArrayLike) -> float:
    """The temperature with the least `nll`. Above 1, the classifier is overconfident."""
    outputs = ClassOutputs.of("logits", logits, labels)
    shifted = outputs.logits()
    shifted -= shifted.max(axis=1, keepdims=True)
    true = _true_logits(shifted, outputs.labels)
    if not true.any():
        raise Undefined("no true class trails another, so the best temperature is 0")
    # The search is centred on the mean gap between logits, which masked classes would swamp.
    floor = MASKED * true.min()
    if true.mean() <= shifted.mean(axis=1, where=shifted > floor).mean():
        raise Undefined("the outputs are no better than chance, so the best temperature is infinite")
    return fit_temperature(np.maximum(shifted, floor), true)


def held_out_scaling(logits: ArrayLike, labels: ArrayLike, *, bins: int = BINS) -> Scaled:
    """Split the rows into two random halves, and scale each by the temperature fitted on the other."""
    outputs = ClassOutputs.of("logits", logits, labels)
    if len(outputs.labels) < 2:
        raise Undefined("one row cannot be split into halves")
    # NumPy promises that this stream, unlike Generator's, never changes.
    in_first = np.random.RandomState(0).permutation(len(outputs.labels)) % 2 == 0
    first, second = outputs.take(in_first), outputs.take(~in_first)
    losses, correct, top = [], [], []
    for scored, other in ((first, second), (second, first)):
        try:
            fitted = temperature(other.values, other.labels)
        except Undefined as reason:
            raise Undefined(f"in one half of the rows, {reason}") from None
        losses.append(_log_losses(scored, fitted))
        correct.append(scored.correct())
        predicted = ClassOutputs("logits", scored.values, scored.values.argmax(axis=1))
        top.append(np.exp(-_log_losses(predicted, fitted)))
    return Scaled(
        float(np.concatenate(losses).mean()), ece(np.concatenate(correct), np.concatenate(top), bins=bins)
    )


def _log_losses(outputs: ClassOutputs, temperature: float) -> np.ndarray:
    losses = []
    for block in outputs.blocks():
        logits = block.logits()
        true = _true_logits(logits, block.labels)
        top = logits.max(axis=1)
        total = np.exp((logits - top[:, None]) / temperature).sum(axis=1)
        losses.append((top - true) / temperature + np.log(total))
    return np.concatenate(losses)


def _true_logits(logits: np.ndarray, labels: np.ndarray) -> np.ndarray:
    true = logits[np.arange(len(labels)), labels]
    if true.min() <= IMPOSSIBLE:
        raise Undefined("the NLL is infinite: a true class has probability 0")
    return true
