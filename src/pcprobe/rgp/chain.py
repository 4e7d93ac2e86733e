"""What the samplers `hmc` and `tmcmc` share: the state of one Markov chain."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from pcprobe.rgp.model import Array, Draw, Model


@dataclass(eq=False)
class Chain(ABC):
    """A chain on the parameters and the innovations e, given x (rows, inputs) and y (rows, outputs)."""

    model: Model
    x: Array
    y: Array
    draw: Draw
    innovations: Array
    rng: np.random.Generator

    def __post_init__(self) -> None:
        self.draw, self.innovations = self.draw.copy(), self.innovations.copy()

    @abstractmethod
    def sweep(self, *, tune: bool = False) -> None:
        """Update everything once. A sweep that tunes its proposals belongs to the warm-up."""

    def accepts(self, log_ratio: Array | float) -> NDArray[np.bool_]:
        """The Metropolis rule, for each entry on its own. NaN is a rejection."""
        return log_ratio > -self.rng.standard_exponential(np.shape(log_ratio))
