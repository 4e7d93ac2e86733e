"""What a readout is, and what it reads."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    import pandas as pd


def numbered_columns(table: "pd.DataFrame", name: str) -> list[str]:
    """The columns `<name>_0`, `<name>_1`, …, in the order of their numbers."""
    found = filter(re.compile(rf"{name}_\d+").fullmatch, table.columns)
    return sorted(found, key=lambda column: int(column.rpartition("_")[2]))


def by_class(table: "pd.DataFrame", name: str) -> np.ndarray:
    """Those columns as (image, class) or (image, layer), in float64."""
    return table[numbered_columns(table, name)].to_numpy(np.float64)


@dataclass(frozen=True)
class Outputs:
    """What one network gave for each image. `outputs["energy"]` is (image, class)."""

    table: "pd.DataFrame"
    registered: int = 0
    """How many images, from the first, the hypotheses are about."""
    temperature: float = 1.0
    """What the logits are divided by."""

    def __getitem__(self, name: str) -> np.ndarray:
        values = by_class(self.table, name)
        return values / self.temperature if name == "logit" else values

    def has(self, name: str) -> bool:
        return bool(numbered_columns(self.table, name))


def largest_logit(outputs: Outputs) -> np.ndarray:
    """Softmax's prediction."""
    return outputs["logit"].argmax(axis=1)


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

    @property
    def from_logits(self) -> bool:
        return self.needs == ("logit",)
