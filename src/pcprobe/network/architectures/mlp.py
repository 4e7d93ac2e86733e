"""A multilayer perceptron."""

from typing import TYPE_CHECKING, Literal, Self

from pydantic import Field

from pcprobe.network.architectures.kind import Layered, Task, Units

if TYPE_CHECKING:
    from pcprobe.network.base import Network


class MLP(Layered):
    """Dense layers, each a latent."""

    kind: Literal["mlp"]
    """A multilayer perceptron."""
    hidden: tuple[Units, ...] = Field(min_length=1, max_length=100)
    """The width of each hidden layer."""

    def build(self, task: Task) -> "Network":
        from pcprobe.network.chain import Chain

        chain = Chain(task, self)
        for width in self.hidden:
            chain.dense(width)
        return chain.network()

    def miniature(self) -> Self:
        return self.model_copy(update={"hidden": (16,) * len(self.hidden)})
