"""What every kind of architecture provides, and the keys that several share."""

from abc import abstractmethod
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal, NamedTuple, Self

from pydantic import Field

from pcprobe.settings import Count, Settings

if TYPE_CHECKING:
    from pcprobe.network.base import Network

Channels = Annotated[Count, Field(le=2048)]
Units = Annotated[Count, Field(le=8192)]
Activation = Literal["gelu", "gelu_tanh", "relu", "leaky_relu", "tanh", "hard_tanh"]


class Task(NamedTuple):
    """What a network is built for."""

    shape: tuple[int, ...]
    """An image's channels, rows and columns."""
    classes: int
    generates: bool = True
    """Whether the energy has top-down terms."""
    reconstructs: bool = False
    """Whether one of them predicts the image."""


class Kind(Settings):
    @abstractmethod
    def build(self, task: Task) -> "Network":
        """A new network, drawn from torch's generator. Import torch here, not at the top of the file."""

    def miniature(self) -> Self:
        """The same design, narrow enough to train in a moment. It is used to notice changes in the code."""
        return self

    @property
    def code_files(self) -> tuple[Path, ...]:
        return ()


class Layered(Kind):
    activation: Activation = "gelu"
    """`gelu_tanh` is GELU's tanh approximation, and `leaky_relu` has a slope of 0.01 below zero."""
    batch_norm: bool = False
    """Put BatchNorm before each bottom-up activation."""
