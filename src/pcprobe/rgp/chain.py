"""What both samplers share: the state of one Markov chain."""

from abc import ABC, abstractmethod

import numpy as np
from numpy.typing import NDArray

from pcprobe.rgp.model import Array, Draw, Model


class Chain(ABC):
    """A chain on the parameters and the innovations e, given x (rows, inputs) and y (rows, outputs)."""

    def __init__(
        self, model: Model, x: Array, y: Array, draw: Draw, innovations: Array, rng: np.random.Generator
    ) -> None:
        self.model, self.x, self.y, self.rng = model, x, y, rng
        self.draw, self.innovations = draw.copy(), innovations.copy()

    @abstractmethod
    def sweep(self, *, tune: bool = False) -> None:
        """Update everything once. A sweep that tunes its proposals belongs to the warm-up."""

    def accepts(self, log_ratio: Array | float) -> NDArray[np.bool_]:
        """The Metropolis rule, for each entry on its own. NaN is a rejection."""
        return log_ratio > -self.rng.standard_exponential(np.shape(log_ratio))
