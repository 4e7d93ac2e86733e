"""Compare two readouts of the same inputs. A readout is a prediction and a confidence for each input."""

import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from pcprobe.confidence.chance import chance_warning
from pcprobe.confidence.delong import Influence
from pcprobe.confidence.metrics import Undefined
from pcprobe.confidence.outputs import ClassOutputs, Kind, as_array, why_not_probabilities
from pcprobe.confidence.predictions import scores_of
from pcprobe.errors import InputError


@dataclass(frozen=True)
class ReadoutComparison:
    """`delta` is the AUROC₂ of the readout named `first`, minus that of `second`. `p` is two-sided."""

    first: str
    second: str
    delta: float
    standard_error: float
    interval: tuple[float, float]
    level: float
    p: float
    n: int
    accuracy: dict[str, float]
    auroc2: dict[str, float]

    def __str__(self) -> str:
        width = max(len(self.first), len(self.second))
        lines = [
            f"{name:<{width}}  accuracy {self.accuracy[name]:.4f}  AUROC2 {self.auroc2[name]:.4f}"
            for name in (self.first, self.second)
        ]
        low, high = self.interval
        lines.append(
            f"delta {self.delta:+.4f}, {100 * self.level:g}% interval [{low:+.4f}, {high:+.4f}], "
            f"p = {self.p:.3g}, n = {self.n:,}"
        )
        return "\n".join(lines)


def compare(
    labels: ArrayLike,
    *,
    energies: Any = None,
    logits: ArrayLike | None = None,
    probabilities: ArrayLike | None = None,
    readouts: Mapping[str, Any] | None = None,
    baseline: str = "max_probability",
    level: float = 0.95,
) -> ReadoutComparison:
    """Δ, the difference in AUROC₂ between two readouts, each scored on its own predictions.

        result = compare(labels, energies=energies, logits=logits)
        result.delta, result.interval

    Give two readouts in all, as arrays or torch tensors. Δ is the earlier minus the later, in this order:

    - `readouts` maps a name to a pair (prediction, confidence), each (n,), or to a result of `probe`.
    - `energies` is (n, k), or a result of `probe`. The lowest is predicted, and confidence is its margin.
    - `logits` or `probabilities` is (n, k). The largest is predicted, and `baseline` names the confidence.

    The interval is paired by row. It covers the sampling of inputs, not the variation between trained
    networks. `Undefined` is raised if a readout has fewer than two errors or two correct predictions, or if
    both rank the same outcomes alike.
    """
    labels = as_array(labels)
    given: list[tuple[Kind, Any, str]] = [
        ("energies", getattr(energies, "energies", energies), "energy_margin"),
        ("logits", logits, baseline),
        ("probabilities", probabilities, baseline),
    ]
    scored = [(name, *_own_readout(name, readout, labels)) for name, readout in (readouts or {}).items()]
    classes = set()
    for kind, values, score in given:
        if values is not None:
            outputs = _checked_outputs(kind, values, labels)
            classes.add(outputs.values.shape[1])
            scored.append((score, outputs.correct(), scores_of(outputs, only=score)[score]))
    names = [name for name, _, _ in scored]
    if len(names) != 2 or names[0] == names[1]:
        raise InputError(
            f"compare takes two readouts with different names, but got {names}; "
            "give energies= and logits=, for example"
        )
    if len(classes) > 1:
        raise InputError(f"one readout has {min(classes)} classes, and the other {max(classes)}")
    first, second = (_influence(*each) for each in scored)
    test = first.compare(second, level)
    return ReadoutComparison(
        first=names[0],
        second=names[1],
        delta=test.value,
        standard_error=test.standard_error,
        interval=test.interval,
        level=level,
        p=test.p,
        n=len(labels),
        accuracy={name: float(correct.mean()) for name, correct, _ in scored},
        auroc2={names[0]: first.auroc2, names[1]: second.auroc2},
    )


def _checked_outputs(kind: Kind, values: ArrayLike, labels: np.ndarray) -> ClassOutputs:
    outputs = ClassOutputs.of(kind, values, labels)
    if kind == "logits" and why_not_probabilities(outputs.values) is None:
        raise InputError("these logits lie within 0 to 1 and sum to 1; pass them as probabilities=")
    if warning := chance_warning(outputs):
        warnings.warn(warning, stacklevel=3)
    return outputs


def _own_readout(name: str, readout: Any, labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Whether each prediction is correct, and its confidence."""
    if hasattr(readout, "prediction") and hasattr(readout, "margin"):
        readout = (readout.prediction, readout.margin)
    if not isinstance(readout, tuple | list) or len(readout) != 2:
        raise InputError(f"readout {name!r} must be a pair (prediction, confidence), or a result of probe")
    prediction, confidence = map(as_array, readout)
    if labels.ndim != 1 or prediction.shape != labels.shape:
        raise InputError(
            f"readout {name!r} needs one predicted class per label, "
            f"but the shapes are {prediction.shape} and {labels.shape}"
        )
    if prediction.dtype == bool and labels.dtype != bool and not np.isin(labels, (0, 1)).all():
        raise InputError(f"readout {name!r} must give the predicted classes, not whether they are correct")
    return prediction == labels, confidence


def _influence(name: str, correct: np.ndarray, confidence: np.ndarray) -> Influence:
    try:
        return Influence.of(correct, confidence)
    except (InputError, Undefined) as error:
        raise type(error)(f"{name}: {error}") from None
