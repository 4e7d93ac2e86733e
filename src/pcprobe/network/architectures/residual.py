"""A residual network."""

from typing import TYPE_CHECKING, Literal, Self

from pydantic import Field, model_validator

from pcprobe.network.architectures.kind import Channels, Layered, Task, Units
from pcprobe.settings import Count

if TYPE_CHECKING:
    from pcprobe.network.base import Network


class Residual(Layered):
    """Stages of one plain layer and then residual blocks, z + W₂·activation(W₁·z). Each is a latent."""

    kind: Literal["residual"]
    """A residual network."""
    channels: tuple[Channels, ...] = Field((), max_length=10)
    """The width of each convolutional stage, whose plain layer ends in 2×2 max-pooling."""
    dense: tuple[Units, ...] = Field((), max_length=10)
    """The width of each dense stage. They come after any convolutional ones."""
    blocks: Count = Field(le=100)
    """Residual blocks in each stage."""

    @model_validator(mode="after")
    def _has_a_stage(self) -> Self:
        if not self.channels and not self.dense:
            raise ValueError("a residual network needs `channels`, `dense` or both")
        return self

    def build(self, task: Task) -> "Network":
        from pcprobe.network.chain import Chain

        chain = Chain(task, self)
        for width in self.channels:
            chain.convolution(width, pooled=True)
            chain.residual(self.blocks)
        for width in self.dense:
            chain.dense(width)
            chain.residual(self.blocks)
        return chain.network()

    def miniature(self) -> Self:
        narrow = {"channels": (16,) * min(len(self.channels), 5), "dense": (16,) * len(self.dense)}
        return self.model_copy(update=narrow | {"blocks": min(self.blocks, 2)})
