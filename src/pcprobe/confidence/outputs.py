"""A classifier's outputs, one per class, with the true classes."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from pcprobe.confidence.baselines import checked_matrix
from pcprobe.confidence.calibration import is_probability
from pcprobe.errors import InputError

Kind = Literal["logits", "probabilities", "energies"]

UNFAMILIAR = -1
"""The label of an input that belongs to none of the classes."""
IMPOSSIBLE = -1e100
"""Stands in for a logit of −∞. Softmax gives it exactly 0 too, and differences of it are not NaN."""
SUM_TOLERANCE = 0.02  # Allows for probabilities that were rounded when saved.
BLOCK_CELLS = 2**16


@dataclass(frozen=True)
class ClassOutputs:
    kind: Kind
    values: np.ndarray  # (n, k), as they were given.
    labels: np.ndarray  # (n,): class indices, or UNFAMILIAR.

    @classmethod
    def of(
        cls, kind: Kind, values: ArrayLike, labels: ArrayLike, *, unfamiliar: float | None = None
    ) -> "ClassOutputs":
        """Check the values and the labels. Those that equal `unfamiliar` become UNFAMILIAR."""
        values = as_array(values)
        _check_values(kind, values)
        return cls(kind, values, _class_indices(labels, values.shape, unfamiliar))

    def take(self, rows: np.ndarray | slice) -> "ClassOutputs":
        return replace(self, values=self.values[rows], labels=self.labels[rows])

    def correct(self) -> np.ndarray:
        """The prediction is the largest output or the lowest energy, and the first of several equal ones."""
        predicted = self.values.argmin(axis=1) if self.kind == "energies" else self.values.argmax(axis=1)
        return predicted == self.labels

    def logits(self) -> np.ndarray:
        """The outputs as finite float64 logits: the logs of probabilities, or energies negated."""
        logits = self.values.astype(np.float64)
        if self.kind == "energies":
            logits *= -1
        elif self.kind == "probabilities":
            with np.errstate(divide="ignore"):
                logits = np.log(logits.clip(0, 1))
        return np.maximum(logits, IMPOSSIBLE, out=logits)

    def blocks(self) -> Iterator["ClassOutputs"]:
        """Blocks of rows that fit in the cache keep the temporaries small and the time linear."""
        step = max(1, BLOCK_CELLS // self.values.shape[1])
        for start in range(0, len(self.values), step):
            yield self.take(slice(start, start + step))


def as_array(values: Any) -> np.ndarray:
    """Like np.asarray, but a torch tensor may be on any device, need gradients, or be bfloat16."""
    if hasattr(values, "detach"):
        values = values.detach().cpu()
        if values.is_floating_point():
            values = values.double()
    return np.asarray(values)


def is_one_column(values: np.ndarray) -> bool:
    return values.ndim == 1 or values.shape[1:] == (1,)


def why_not_probabilities(values: np.ndarray) -> str | None:
    if not is_probability(values):
        return f"they range from {values.min():.7g} to {values.max():.7g}"
    totals = values.sum(axis=1, dtype=np.float64)
    off = np.abs(totals - 1) > SUM_TOLERANCE + 1e-9
    return f"prediction {off.argmax() + 1}'s sum to {totals[off.argmax()]:.4g}" if off.any() else None


def both_classes(kind: Kind, values: ArrayLike) -> np.ndarray:
    """The (n, 2) outputs of a binary classifier that gives only class 1's logit or probability."""
    second = as_array(values)
    if kind == "energies":
        raise InputError("energies need a column for each of two or more classes")
    if not is_one_column(second) or second.dtype.kind not in "biuf":
        raise InputError(f"expected one number per prediction, not {second.dtype} of shape {second.shape}")
    second = second.reshape(-1).astype(np.float64)
    if kind == "logits":
        return np.column_stack([np.minimum(-second, 0), np.minimum(second, 0)])
    # 1 − 0.32 must tie with 0.68. Close to 1, the last digits are all that tells predictions apart.
    first = 1 - second
    return np.column_stack([np.where(first < 0.999, first.round(12), first), second])


def _check_values(kind: Kind, values: np.ndarray) -> None:
    """A logit of −∞, or an energy of +∞, rules its class out. No other value may be infinite or NaN."""
    if kind != "probabilities" and values.dtype.kind == "f" and values.ndim == 2:
        ruled_out = values == (np.inf if kind == "energies" else -np.inf)
        if ruled_out.any():
            if (hopeless := ruled_out.all(axis=1)).any():
                raise InputError(f"the {kind} of prediction {hopeless.argmax() + 1} rule out every class")
            values = np.where(ruled_out, 0, values)
    checked_matrix(values, kind)
    if kind == "probabilities" and (problem := why_not_probabilities(values)):
        raise InputError(f"these are not probabilities: {problem}")


def _class_indices(labels: ArrayLike, shape: tuple[int, ...], unfamiliar: float | None) -> np.ndarray:
    labels = as_array(labels)
    n, k = shape
    if labels.shape == (n, 1):
        labels = labels[:, 0]
    if labels.shape != (n,):
        raise InputError(f"there are {n:,} predictions, but the labels have shape {labels.shape}")
    if labels.dtype.kind not in "biufO":
        raise InputError(f"labels must be numbers, the class indices, but the first is {labels.item(0)!r}")
    marked = np.zeros(n, dtype=bool) if unfamiliar is None else labels == unfamiliar
    valid = np.isin(labels, np.arange(k)) | marked
    if not valid.all():
        raise InputError(
            f"labels must be class indices from 0 to {k - 1}, "
            f"but the one at index {valid.argmin()} is {labels.item(valid.argmin())!r}"
        )
    indices = labels.astype(np.int64)
    indices[marked] = UNFAMILIAR
    return indices
