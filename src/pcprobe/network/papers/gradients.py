"""The training gradient by the reduced solver.

The settled latents are constants, so each map's gradient is its error times its input. Those are
written out, which lets terms share a matrix product.
"""

from typing import Any

import torch
from torch import Tensor

from pcprobe.network.noise import Noise
from pcprobe.network.objective import DECODING, READOUTS, Lesson, Losses, statistics_momentum
from pcprobe.network.onednn import product
from pcprobe.network.papers.backbone import Backbone
from pcprobe.network.papers.contrast import contrast_gradients
from pcprobe.network.papers.langevin import diffuse, spread
from pcprobe.network.papers.layers import gelu_slope, pixel_rows
from pcprobe.network.papers.reduced import Reduced, Settled, Sweep
from pcprobe.network.settings import Dynamics


def _set_gradient(layer: torch.nn.Linear, slope: Tensor, below: Tensor) -> None:
    layer.weight.grad, layer.bias.grad = product(slope.T, below), slope.sum(0)


def _mean_square(value: Tensor) -> float:
    flat = pixel_rows(value).flatten()
    return torch.dot(flat, flat).item() / len(flat)


def _generator_gradients(
    reduced: Reduced, sweep: Sweep, shifts: list[Tensor], shift: Tensor, clamp: Tensor
) -> float:
    """Turn `sweep.errors` into the settled errors, set the G maps' gradients, and return α_gen·E_gen."""
    alpha, settled = reduced.dynamics.alpha_gen, sweep.hidden + shift
    reduced.displace(sweep.errors, shifts, shift)
    *conv_errors, down_error = sweep.errors
    prior_error = settled - reduced.prior(clamp)
    energy = alpha * sum(map(_mean_square, [*sweep.errors, prior_error])) / 2
    for level, (conv, error) in enumerate(zip(reduced.convs, conv_errors, strict=True), 1):
        above = sweep.slow[level]
        if reduced.dynamics.noise:  # Without it, a slow layer moves too little to count as an input.
            above = above + shifts[level].view_as(above)
        conv.set_gradient(error, above, -alpha / error.numel())
    _set_gradient(reduced.down, down_error.mul_(-alpha / down_error.numel()), settled)
    _set_gradient(reduced.prior, prior_error.mul_(-alpha / prior_error.numel()), clamp)
    return energy


def _spread_gradients(reduced: Reduced, sweep: Sweep, variance: float) -> float:
    """Add what MCPC's states add to the energy at their mean, in expectation: a weight decay on G."""
    weight, factor = reduced.down.weight, reduced.dynamics.alpha_gen * variance
    assert weight.grad is not None
    weight.grad.add_(weight, alpha=factor / reduced.feature_count)
    energy = factor * (len(sweep.slow) + 1 + reduced.width * _mean_square(weight)) / 2
    for conv, below, above in zip(reduced.convs, sweep.slow, sweep.slow[1:], strict=False):
        energy += conv.penalise_gain(above.shape[2:], factor / below[0].numel())
    return energy


def _settle(reduced: Reduced, sweep: Sweep, clamp: Tensor, noise: Noise) -> tuple[list[Tensor], Settled]:
    """The slow layers' δ, where it counts, and the hidden layer's state."""
    dynamics = reduced.dynamics
    if not dynamics.steps:
        return [], reduced.shifted(sweep, torch.zeros_like(sweep.hidden)[:, None])
    if dynamics.noise:
        shifts, shift = diffuse(reduced, sweep, clamp, noise)
        return shifts, reduced.shifted(sweep, shift[:, None])
    # Beside E_disc, the generative force on a slow layer is below float32's resolution.
    shifts = [] if dynamics.alpha_disc else reduced.slow_shifts(sweep)
    return shifts, reduced.settle(sweep, clamp[:, None], reduced.feature_pull(sweep, shifts))


@torch.no_grad()
def fast_decoder_gradients(network: Backbone, images: Tensor) -> Losses:
    """Set the G maps' `.grad`."""
    network.zero_grad()
    reduced = Reduced(network, DECODING)
    sweep = reduced.sweep(images)
    return Losses(
        _generator_gradients(reduced, sweep, [], torch.zeros_like(sweep.hidden), sweep.logits), 0, 0
    )


def fast_gradients(
    network: Backbone, images: Tensor, labels: Tensor, dynamics: Dynamics, lesson: Lesson
) -> Losses:
    """Set the `.grad` of every parameter that learns, and move the running statistics."""
    network.zero_grad()
    reduced, clamp = Reduced(network, dynamics), network.one_hot(labels)
    with network.tracking(statistics_momentum(dynamics)):
        sweep = reduced.sweep(images, generative=dynamics.steps > 0)
    readout_loss = READOUTS[lesson.readout](sweep.logits.requires_grad_(), clamp)
    (logit_slope,) = torch.autograd.grad(readout_loss, sweep.logits)
    alpha_disc, clamps = dynamics.alpha_disc, clamp[:, None]

    with torch.no_grad():
        shifts, state = _settle(reduced, sweep, clamp, lesson.noise)
        shift, dual = state.shift[:, 0], state.dual[:, 0]
        settled = sweep.hidden + shift
        contrast, more = (
            contrast_gradients(reduced, sweep, shifts, labels) if dynamics.contrastive else (0, {})
        )
        energy = _generator_gradients(reduced, sweep, shifts, shift, clamp) if dynamics.steps else 0
        for weight, gradient in more.items():
            weight.grad = weight.grad + gradient
        alignment = sum(map(_mean_square, [*shifts, shift]))
        if variance := spread(dynamics):
            energy += _spread_gradients(reduced, sweep, variance)
            alignment += variance * (len(shifts) + 1)

        hidden_slope = torch.add(logit_slope @ reduced.readout.weight, shift, alpha=-2 / shift.numel())
        up_slope = passed_slope = gelu_slope(hidden_slope, sweep.activation)
        readout_input = sweep.hidden
        if alpha_disc:
            misfit, miss = (error[:, 0] for error in reduced.discriminative_errors(sweep, clamps, state))
            dual_energy = reduced.dual_energy(sweep, state).mean().item()
            energy += alpha_disc * (dual_energy + (_mean_square(misfit) + _mean_square(miss)) / 2)
            alignment += 2 * dual_energy
            up_slope = up_slope - gelu_slope(misfit, state.activation[:, 0]) * (alpha_disc / misfit.numel())
            # The alignment loss and V2's error both act on the last slow layer's shift, dual @ W3.
            passed_slope = torch.add(passed_slope, dual, alpha=-(2 + alpha_disc) / sweep.features.numel())
            logit_slope = torch.cat([logit_slope, miss * (-alpha_disc / miss.numel())])
            readout_input = torch.cat([sweep.hidden, settled])
        _set_gradient(reduced.readout, logit_slope, readout_input)
        _set_gradient(reduced.up, up_slope, sweep.features)
        feature_slope = product(passed_slope, reduced.up.weight)
        if shifts:
            feature_slope.add_(shifts.pop(), alpha=-2 / feature_slope.numel())

    slope: Any = feature_slope.view_as(sweep.slow[-1])
    for block in reversed(sweep.blocks):
        slope = block.learn(slope)
        if shifts:
            slope.add_(shifts.pop(), alpha=-2 / slope.numel())
    return Losses(energy, alignment, readout_loss.item() + contrast)
