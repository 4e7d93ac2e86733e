"""The papers' architecture."""

from typing import TYPE_CHECKING, Self

from pydantic import Field

from pcprobe.network.architectures.kind import Channels, Kind, Task, Units

if TYPE_CHECKING:
    from pcprobe.network.base import Network


class Papers(Kind):
    """Blocks of convolution, BatchNorm, GELU and pooling, then one hidden layer, and a linear generator."""

    channels: tuple[Channels, ...] = Field(min_length=1, max_length=5)
    """The width of each convolution block."""
    hidden: Units
    """The width of the hidden layer."""

    def build(self, task: Task) -> "Network":
        from pcprobe.network.papers.backbone import Backbone

        return Backbone(self.channels, self.hidden, task)

    def miniature(self) -> Self:
        return self.model_copy(update={"channels": (8,) * len(self.channels), "hidden": 16})
