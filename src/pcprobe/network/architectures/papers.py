"""The papers' architecture."""

from typing import TYPE_CHECKING, Annotated, Self

from pydantic import Field

from pcprobe.settings import Count, Settings

if TYPE_CHECKING:
    from pcprobe.network.base import Network


class Papers(Settings):
    """Blocks of convolution, BatchNorm, GELU and pooling, then one hidden layer, and a linear generator."""

    channels: tuple[Annotated[Count, Field(le=2048)], ...] = Field(min_length=1, max_length=5)
    """The width of each convolution block."""
    hidden: Count = Field(le=8192)
    """The width of the hidden layer."""

    def build(self, classes: int, reconstructs: bool) -> "Network":
        from pcprobe.network.papers.backbone import Backbone

        return Backbone(self.channels, self.hidden, classes, reconstructs)

    def miniature(self) -> Self:
        return self.model_copy(update={"channels": (8,) * len(self.channels), "hidden": 16})
