"""A set of predictions with their confidence scores, and how to get one from a classifier's outputs."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import ArrayLike

from pcprobe.confidence.baselines import BASELINES, logit_margin, max_logit
from pcprobe.confidence.calibration import is_probability
from pcprobe.confidence.metrics import checked
from pcprobe.confidence.outputs import UNFAMILIAR, ClassOutputs, Kind, as_array, both_classes
from pcprobe.errors import InputError

Scorers = Mapping[str, Callable[[ArrayLike], np.ndarray]]

ENERGY_SCORES: Scorers = {"energy_margin": logit_margin, "lowest_energy": max_logit}
"""Functions of the negated energies."""


@dataclass(frozen=True)
class Predictions:
    """Equally long vectors, with an entry per row."""

    correct: np.ndarray
    scores: Mapping[str, np.ndarray]
    # For the scores that state a probability of being correct: that probability.
    probabilities: Mapping[str, np.ndarray] = field(default_factory=dict)
    # Where meta-d′ is wanted: the true class, counting from 0.
    stimulus: np.ndarray | None = None
    # For the scores that go with other predictions than those of `correct`: whether theirs are correct.
    own_correct: Mapping[str, np.ndarray] = field(default_factory=dict)
    # The classifier's outputs that the scores were derived from, if any.
    outputs: Sequence[ClassOutputs] = ()
    # If some inputs may belong to none of the classes: which ones do belong.
    familiar: np.ndarray | None = None

    def correct_for(self, score: str) -> np.ndarray:
        return self.own_correct.get(score, self.correct)

    def take(self, rows: np.ndarray) -> "Predictions":
        return Predictions(
            correct=self.correct[rows],
            scores={name: values[rows] for name, values in self.scores.items()},
            probabilities={name: values[rows] for name, values in self.probabilities.items()},
            stimulus=None if self.stimulus is None else self.stimulus[rows],
            own_correct={name: values[rows] for name, values in self.own_correct.items()},
            outputs=[each.take(rows) for each in self.outputs],
            familiar=None if self.familiar is None else self.familiar[rows],
        )

    def only_familiar(self) -> "Predictions":
        return self if self.familiar is None else self.take(self.familiar)

    def beside(self, other: "Predictions") -> "Predictions":
        """Add the scores of other predictions for the same rows. They come first in each comparison."""
        if len(other.correct) != len(self.correct):
            raise InputError(f"one set has {len(self.correct):,} predictions, and one {len(other.correct):,}")
        if len({each.values.shape[1] for each in (*self.outputs, *other.outputs)}) > 1:
            sizes = (f"{each.values.shape[1]} {each.kind}" for each in (*self.outputs, *other.outputs))
            raise InputError(f"each row has {' but '.join(sizes)}; both need one for each class")
        if clash := set(other.scores) & set(self.scores):
            raise InputError(f"two scores are called {min(clash)!r}; rename that column")
        theirs = {name: other.correct_for(name) for name in other.scores}
        differing = {name: each for name, each in theirs.items() if each is not self.correct}
        return replace(
            self,
            scores={**other.scores, **self.scores},
            probabilities={**other.probabilities, **self.probabilities},
            own_correct={**differing, **self.own_correct},
            outputs=[*self.outputs, *other.outputs],
        )


def from_scores(
    correct: ArrayLike, scores: Mapping[str, ArrayLike], *, stimulus: ArrayLike | None = None
) -> Predictions:
    """Take ready-made scores. One that stays within 0 to 1 is also treated as a probability."""
    if not scores:
        raise InputError("there are no confidence scores")
    outcomes, arrays = as_array(correct), {}
    for name, values in scores.items():
        outcomes, arrays[name] = checked(outcomes, as_array(values))
    probabilities = {name: values for name, values in arrays.items() if is_probability(values)}
    return Predictions(outcomes, arrays, probabilities, None if stimulus is None else as_array(stimulus))


def from_logits(logits: ArrayLike, labels: ArrayLike, *, unfamiliar: float | None = None) -> Predictions:
    """Score (n, k) logits by every baseline. `labels` are class indices, or the label `unfamiliar`."""
    return from_outputs("logits", logits, labels, unfamiliar=unfamiliar)


def from_probabilities(
    probabilities: ArrayLike, labels: ArrayLike, *, unfamiliar: float | None = None
) -> Predictions:
    """Like `from_logits`, with the baselines that probabilities determine. Rows are not renormalised."""
    return from_outputs("probabilities", probabilities, labels, unfamiliar=unfamiliar)


def from_energies(energies: ArrayLike, labels: ArrayLike, *, unfamiliar: float | None = None) -> Predictions:
    """Like `from_logits`, for a probe: the class of lowest energy is predicted."""
    return from_outputs("energies", energies, labels, unfamiliar=unfamiliar)


def from_binary(
    values: ArrayLike, labels: ArrayLike, *, kind: Kind = "logits", unfamiliar: float | None = None
) -> Predictions:
    """Score class 1's (n,) logits or probabilities. One score serves, since all would rank alike."""
    outputs = ClassOutputs.of(kind, both_classes(kind, values), labels, unfamiliar=unfamiliar)
    return _predictions(outputs, scores_of(outputs, only="max_probability"), unfamiliar)


def from_outputs(
    kind: Kind, values: ArrayLike, labels: ArrayLike, *, unfamiliar: float | None = None
) -> Predictions:
    outputs = ClassOutputs.of(kind, values, labels, unfamiliar=unfamiliar)
    return _predictions(outputs, scores_of(outputs), unfamiliar)


def _predictions(
    outputs: ClassOutputs, scores: dict[str, np.ndarray], unfamiliar: float | None
) -> Predictions:
    probabilities = {}
    if outputs.kind == "logits":
        probabilities["max_probability"] = 1 / (1 + np.exp(-scores["max_probability"]))
    elif outputs.kind == "probabilities":
        probabilities["max_probability"] = scores["max_probability"]
    familiar = None if unfamiliar is None else outputs.labels != UNFAMILIAR
    return Predictions(outputs.correct(), scores, probabilities, outputs=[outputs], familiar=familiar)


def scores_of(outputs: ClassOutputs, *, only: str | None = None) -> dict[str, np.ndarray]:
    """Each confidence score that the outputs determine, or `only` that one."""
    if outputs.kind == "probabilities":
        scores = _probability_scores(outputs.values)
        return scores if only is None else {only: scores[_known(only, scores, outputs.kind)]}
    scorers = dict(ENERGY_SCORES if outputs.kind == "energies" else BASELINES)
    if outputs.kind == "logits" and outputs.values.min() == -np.inf:
        del scorers["pnorm_logit"]  # Such a row has no mean to centre it on.
    if only is not None:
        scorers = {only: scorers[_known(only, scorers, outputs.kind)]}
    parts: dict[str, list[np.ndarray]] = {name: [] for name in scorers}
    for block in outputs.blocks():
        logits = block.logits()
        for name, scorer in scorers.items():
            parts[name].append(scorer(logits))
    return {name: np.concatenate(parts.pop(name)) for name in scorers}


def _known(name: str, scores: Mapping[str, object], kind: Kind) -> str:
    if name not in scores:
        raise InputError(f"these {kind} give no score {name!r}; choose from {', '.join(scores)}")
    return name


def _probability_scores(probabilities: np.ndarray) -> dict[str, np.ndarray]:
    ordered = probabilities.astype(np.float64)
    ordered.sort(axis=1)
    ordered.clip(0, 1, out=ordered)
    top, second = ordered[:, -1].copy(), ordered[:, -2]
    logs = np.log(np.maximum(ordered, np.finfo(float).smallest_subnormal))
    # 0.6 − 0.4 must tie with 0.5 − 0.3. Close to 1, the last digits are all that tells predictions apart.
    margin = top - second
    return {
        "max_probability": top,
        "probability_margin": np.where(margin < 0.999, margin.round(12), margin),
        "logit_margin": (logs[:, -1] - logs[:, -2]).round(12),
        "entropy": np.einsum("nk,nk->n", ordered, logs),
    }
