"""What a readout is, and what it reads."""

import re
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from pcprobe.confidence.baselines import log_sum_exp
from pcprobe.confidence.metrics import Undefined

if TYPE_CHECKING:
    import pandas as pd


class Unavailable(Undefined):
    """The run's tables lack what this needs, as a backpropagation network's lack energies."""


def numbered_columns(table: "pd.DataFrame", name: str) -> list[str]:
    """The columns `<name>_0`, `<name>_1`, …, in the order of their numbers."""
    found = filter(re.compile(rf"{name}_\d+").fullmatch, table.columns.tolist())
    return sorted(found, key=lambda column: int(column.rpartition("_")[2]))


def by_class(table: "pd.DataFrame", name: str) -> np.ndarray:
    """Those columns as (image, class) or (image, layer), in float64."""
    return table[numbered_columns(table, name)].to_numpy(np.float64)


@dataclass(frozen=True)
class Seeds:
    """The readouts tables of all of a condition's runs, on the same images."""

    tables: Sequence["pd.DataFrame"]
    shared: dict[Hashable, Any] = field(default_factory=dict)
    """What a readout works out once for all of them."""

    @cached_property
    def log_mean_probabilities(self) -> np.ndarray:
        total = np.array(-np.inf)
        for table in self.tables:
            logits = by_class(table, "logit")
            total = np.logaddexp(total, logits - log_sum_exp(logits)[:, None])
        return total - np.log(len(self.tables))

    @cached_property
    def labels(self) -> np.ndarray:
        """The tables keep no labels, but the true class's logit and whether softmax chose it.

        That leaves a doubt only between classes whose logits tie in every run.
        """
        possible = np.array(True)
        for table in self.tables:
            logits = by_class(table, "logit")
            is_top = np.arange(logits.shape[1]) == logits.argmax(axis=1)[:, None]
            has_true_logit = logits.astype(np.float32) == table[["true_logit"]].to_numpy()
            possible = possible & has_true_logit & (is_top == table[["softmax_correct"]].to_numpy())
        return possible.argmax(axis=1)


@dataclass(frozen=True)
class Outputs:
    """What one network gave. `outputs["energy"]` is (image, class), and a single column is (image, 1)."""

    table: "pd.DataFrame"
    registered: int = 0
    """How many images, from the first, the hypotheses are about."""
    temperature: float = 1.0
    """What the logits are divided by."""
    seeds: Seeds | None = None
    """All runs of its condition, this one among them."""

    def __getitem__(self, name: str) -> np.ndarray:
        if name in self.table:
            return self.table[[name]].to_numpy(np.float64)
        return self._logits if name == "logit" else by_class(self.table, name)

    @cached_property
    def _logits(self) -> np.ndarray:
        if not self.has("logit"):
            raise Unavailable("a run has no logits")
        logits = by_class(self.table, "logit") / self.temperature
        logits.flags.writeable = False
        return logits

    def has(self, name: str) -> bool:
        return name in self.table or bool(numbered_columns(self.table, name))

    def labels(self) -> np.ndarray:
        return (self.seeds or Seeds([self.table])).labels

    @property
    def image_sets(self) -> dict[str, slice]:
        first, images = self.registered, len(self.table)
        return {"registered": slice(0, first), "other": slice(first, images), "all": slice(0, images)}


def condition_outputs(tables: Sequence["pd.DataFrame"], registered: int) -> list[Outputs]:
    """Each run of a condition, on the images that all of them have."""
    images = min(map(len, tables))
    seeds = Seeds([table.head(images) for table in tables])
    return [Outputs(table, min(registered, images), seeds=seeds) for table in seeds.tables]


def largest_logit(outputs: Outputs) -> np.ndarray:
    """Softmax's prediction."""
    return outputs["logit"].argmax(axis=1)


def network_answer(outputs: Outputs) -> np.ndarray:
    """Softmax's prediction or, for a network without logits, the probe's."""
    return largest_logit(outputs) if outputs.has("logit") else outputs["energy"].argmin(axis=1)


@dataclass(frozen=True)
class Readout:
    name: str
    """As it is written in study files and column names."""
    title: str
    """A few plain words, to stand inside a sentence."""
    description: str
    """One sentence."""
    confidence: Callable[[Outputs, np.ndarray], np.ndarray]
    """Given a class for each image, how sure it is of each. Higher is surer, and only the order matters."""
    predict: Callable[[Outputs], np.ndarray] = largest_logit
    needs: tuple[str, ...] = ("logit",)
    """What it reads from an evaluation table. A run that lacks any of these does not have this readout."""
    scale_free: bool = False
    """Whether it ranks the images in the same order whatever the logits are divided by."""
    stored_as: str = "confidence"
    """Unless it needs only logits, readouts.parquet keeps its confidence as `<name>_<stored_as>`."""
    stated_logits: Callable[[Outputs], np.ndarray] | None = None
    """If it states a probability for each class, the logits of those. ECE, Brier score and NLL need them."""
    cost: str | None = None
    """The work for one image, in a few words. By default a pass, or for energies a settling of each class."""

    def predicted(self, outputs: Outputs, predictions: str) -> np.ndarray:
        """The classes that it is judged on: its `own` predictions, or those of `softmax`."""
        return self.predict(outputs) if predictions == "own" else largest_logit(outputs)

    @property
    def predicts_as_softmax(self) -> bool:
        return self.predict in (largest_logit, network_answer)

    @property
    def work(self) -> str:
        return self.cost or ("one pass" if self.from_logits else "a settling for each class")

    @property
    def from_logits(self) -> bool:
        return self.needs == ("logit",)
