"""The K-way energy probe for any torch network, given as two functions. It is `pcprobe.probe`."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import torch
from pydantic import Field, ValidationError
from torch import Tensor

from pcprobe.errors import InputError
from pcprobe.network.energy import descend
from pcprobe.network.settings import Descent
from pcprobe.settings import Count

Energy = Callable[[Tensor, list[Tensor], Tensor], Tensor]
Start = Callable[[Tensor], Sequence[Tensor]]
BATCH_ELEMENTS = 2**20
"""About so many numbers, of inputs, latents and clamps, are settled at a time."""


class _Options(Descent):
    classes: Count = Field(ge=2)


@dataclass(frozen=True)
class ProbeResult:
    """Tensors on the inputs' device, in the precision of the energy."""

    energies: Tensor
    """(row, class): the settled energy with that class clamped."""
    movement: Tensor
    """(row, class, latent): the mean of |settled − start| over the latent's elements."""

    @property
    def prediction(self) -> Tensor:
        """(row,): the class of lowest energy."""
        return self.energies.argmin(1)

    @property
    def margin(self) -> Tensor:
        """(row,): the second lowest energy minus the lowest, which is the probe's confidence."""
        lowest = self.energies.topk(2, dim=1, largest=False).values
        return lowest[:, 1] - lowest[:, 0]


@torch.inference_mode(False)
@torch.no_grad()
def probe(
    energy: Energy,
    start: Start,
    inputs: Any,
    *,
    classes: int,
    steps: int,
    step_size: float,
    momentum: float = 0,
) -> ProbeResult:
    """Clamp each class in turn, let the latents settle, and read the energy that remains.

    `inputs` is a tensor or an array with a row per example. `start(inputs)` gives the list of latents that
    settling starts from, and `energy(inputs, latents, clamp)` one value per row, for a one-hot `clamp` of
    shape (row, class). Settling is `steps` times m ← momentum·m + ∂energy/∂z; z ← z − step_size·m.

    Both functions are called on batches of rows, so a row's energy must not depend on the other rows: put a
    network with BatchNorm or dropout in `eval()` mode first. No weight, and no weight's `.grad`, is changed.
    """
    try:
        options = _Options(classes=classes, steps=steps, step_size=step_size, momentum=momentum)
    except ValidationError as error:
        raise InputError("; ".join(f"{each['loc'][0]}: {each['msg']}" for each in error.errors())) from None
    inputs = torch.as_tensor(inputs)
    if inputs.ndim == 0 or len(inputs) == 0:
        raise InputError(f"inputs needs at least one row, but has shape {tuple(inputs.shape)}")
    sample = inputs[:2]
    row_size = classes + sum(value[0].numel() for value in [sample, *_started(start, sample)])
    capacity = max(BATCH_ELEMENTS // row_size, 2)
    batches = inputs.tensor_split(-(-len(inputs) // capacity))
    energies, movement, first_row = [], [], 0
    for batch in batches:
        latents = _started(start, batch)
        groups = torch.arange(classes, device=batch.device).split(capacity // len(batch))
        settled = [_settle(energy, batch, latents, group, options) for group in groups]
        before, after, moved = (torch.cat(parts, 1) for parts in zip(*settled, strict=True))
        _require_descent(before, after, first_row, step_size)
        energies.append(after)
        movement.append(moved)
        first_row += len(batch)
    return ProbeResult(torch.cat(energies), torch.cat(movement))


def _described(value: Any) -> str:
    if isinstance(value, Tensor):
        return f"a {value.dtype} tensor of shape {tuple(value.shape)}"
    return f"a {type(value).__name__}"


def _started(start: Start, inputs: Tensor) -> list[Tensor]:
    latents = start(inputs)
    if not isinstance(latents, list | tuple):
        raise InputError(f"start must return a list of latents, but returned {_described(latents)}")
    if not latents:
        raise InputError("start returned no latents")
    for n, latent in enumerate(latents):
        if (
            not isinstance(latent, Tensor)
            or not latent.is_floating_point()
            or latent.shape[:1] != (len(inputs),)
        ):
            raise InputError(
                f"start must return floating-point tensors with a row for each of its {len(inputs)} inputs, "
                f"but latent {n} is {_described(latent)}"
            )
    return list(latents)


def _settle(
    energy: Energy, inputs: Tensor, latents: list[Tensor], group: Tensor, options: _Options
) -> tuple[Tensor, Tensor, Tensor]:
    """The energies before and after, and the movement, of each row under each class of `group`."""
    shape = (len(inputs), len(group))
    inputs, *latents = (value.repeat_interleave(len(group), 0) for value in [inputs, *latents])
    clamp = torch.nn.functional.one_hot(group.repeat(shape[0]), options.classes).to(latents[-1])

    def checked(state: list[Tensor]) -> Tensor:
        values = energy(inputs, list(state), clamp)
        if not isinstance(values, Tensor) or values.shape != (len(inputs),):
            raise InputError(
                f"energy must return one value per row, of shape ({len(inputs)},), "
                f"but returned {_described(values)}"
            )
        return values

    @torch.enable_grad()
    def gradient(_step: int, state: list[Tensor], _velocities: list[Tensor]) -> Sequence[Tensor]:
        leaves = [latent.detach().requires_grad_() for latent in state]
        total = checked(leaves).sum()
        slopes = torch.autograd.grad(total, leaves, allow_unused=True) if total.requires_grad else []
        if all(slope is None for slope in slopes):
            raise InputError("energy has no gradient at the latents: does it ignore or detach them?")
        return [torch.zeros_like(z) if g is None else g for z, g in zip(state, slopes, strict=True)]

    before = checked(latents)
    settled = descend(latents, gradient, options)
    moved = [(z - h).abs().reshape(*shape, -1).mean(2) for z, h in zip(settled, latents, strict=True)]
    return before.reshape(shape), checked(settled).reshape(shape), torch.stack(moved, 2)


def _require_descent(before: Tensor, after: Tensor, first_row: int, step_size: float) -> None:
    """An energy may rise a little at a kink, but not past the highest that its row started with."""
    if not before.isfinite().all():
        row, k = (~before.isfinite()).nonzero()[0].tolist()
        raise InputError(f"the energy of row {first_row + row} under class {k} is not finite before settling")
    highest = before.amax(1, keepdim=True)
    diverged = ~after.isfinite() | (after > highest + highest.abs() / 100)
    if diverged.any():
        row, k = diverged.nonzero()[0].tolist()
        raise InputError(
            f"settling diverged: the energy of row {first_row + row} under class {k} went from "
            f"{before[row, k]:.3g} to {after[row, k]:.3g}; try a step_size below {step_size:g}"
        )
