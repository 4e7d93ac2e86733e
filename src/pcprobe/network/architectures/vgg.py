"""A chain of convolutions, like VGG's."""

from typing import TYPE_CHECKING, Literal, Self

from pydantic import Field

from pcprobe.network.architectures.kind import Channels, Layered, Task, Units
from pcprobe.settings import Count

if TYPE_CHECKING:
    from pcprobe.network.base import Network


class VGG(Layered):
    """Stages of 3×3 convolutions that end in 2×2 max-pooling, then any dense layers. Each is a latent."""

    kind: Literal["vgg"]
    """A chain of convolutions."""
    channels: tuple[Channels, ...] = Field(min_length=1, max_length=10)
    """The width of each stage."""
    convolutions: Count = Field(1, le=8)
    """Convolutions in each stage."""
    dense: tuple[Units, ...] = Field((), max_length=10)
    """The width of each dense layer before the output."""

    def build(self, task: Task) -> "Network":
        from pcprobe.network.chain import Chain

        chain = Chain(task, self)
        for width in self.channels:
            for n in range(1, self.convolutions + 1):
                chain.convolution(width, pooled=n == self.convolutions)
        for width in self.dense:
            chain.dense(width)
        return chain.network()

    def miniature(self) -> Self:
        narrow = {"channels": (16,) * min(len(self.channels), 5), "dense": (16,) * len(self.dense)}
        return self.model_copy(update=narrow)
