"""Langevin noise. It is drawn from a key alone, so it needs no state to resume."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Self

import torch
from numpy.random import SeedSequence
from torch import Tensor


@dataclass(frozen=True)
class Noise:
    key: tuple[int, ...] = ()
    replayed: bool = False
    """Make `sums` of the very increments that `increments` gives, so that the solvers can be compared."""
    shared: bool = False
    """Give every image of the batch the same increments."""

    def fork(self, *key: int) -> Self:
        return replace(self, key=(*self.key, *key))

    def increments(self, layer: int, like: Tensor) -> Iterator[Tensor]:
        """Standard normal draws for each step. They do not depend on the precision or layout of `like`."""
        seed = int(SeedSequence([*self.key, layer]).generate_state(1)[0])
        random, shape = (
            torch.Generator(like.device).manual_seed(seed),
            (like[:1] if self.shared else like).movedim(1, -1).shape,
        )
        while True:
            drawn = torch.randn(shape, generator=random, device=like.device, dtype=torch.float32)
            yield drawn.movedim(-1, 1).to(like.dtype)

    def sums(self, layer: int, like: Tensor, weights: Tensor) -> list[Tensor]:
        """Weighted sums of a layer's increments, one for each orthonormal column of `weights` (step, sum).

        Such sums are themselves independent and standard normal, so each costs one draw.
        """
        increments = self.increments(layer, like)
        if not self.replayed:
            return [next(increments) for _ in weights.T]
        steps = torch.stack([next(increments) for _ in weights], -1)
        return list((steps @ weights.to(like)).unbind(-1))
