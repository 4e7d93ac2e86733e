"""The energy and its descent, in the latents' displacements δ = z − h from where they start.

Each error is its value at the start, plus its layer's δ, less the change of its prediction. None stands for
an array of zeros, so no work is done on a layer before an error has reached it.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch

from pcprobe.network.base import Network
from pcprobe.network.exact import kernels
from pcprobe.network.exact.linear import Linear
from pcprobe.network.exact.maps import Composition, translated
from pcprobe.network.exact.operations import Array
from pcprobe.network.exact.products import aligned
from pcprobe.network.settings import Dynamics

Force = tuple[float, Array]
"""A part of the energy's gradient at a layer, as a weight and an array."""
Watch = Callable[[int], None]
"""Is told how many steps are done, while the shifts and the errors are those of that state."""


@dataclass(slots=True)
class Term:
    """½ · weight · ‖error‖², for the prediction of layer `target` from layer `source`."""

    map: Composition
    source: int
    target: int
    weight: float = 0
    at_start: Array | None = None
    error: Array | None = None

    @property
    def is_upward(self) -> bool:
        return self.source < self.target


def _sum(left: Array | None, right: Array | None) -> Any:
    return right if left is None else left if right is None else left + right


def _error(at_start: Array | None, shift: Array | None, change: Array | None) -> Array | None:
    """at_start + shift − change, in one pass and in place of `change`."""
    if change is None:
        return _sum(at_start, shift)
    if at_start is None and shift is None:
        return np.negative(change, out=change)
    if at_start is None or shift is None:
        return np.subtract(_sum(at_start, shift), change, out=change)
    error = change.ravel()
    kernels.displaced_error(at_start.ravel(), shift.ravel(), error)
    return error.reshape(change.shape)


def _rows(array: Array) -> Array:
    return array.reshape(len(array), -1)


class Settling:
    """One batch, under one clamp at a time. Layer 0 is the image, and the last is the clamp."""

    def __init__(
        self, network: Network, dynamics: Dynamics, images: Array, many_clamps: bool = False
    ) -> None:
        self.sharing = many_clamps and dynamics.has_logits
        self.shared: dict[tuple[int, int, int], tuple[Array | None, Array | None]] = {}
        """By step and term, an error that the clamp has not reached yet, and its gradient at the source."""
        self.owed: Array | None = None
        self.dynamics, self.top = dynamics, len(network.up)
        self.layers: list[Any] = [images, *[None] * self.top]
        self.up = [translated(step) for step in network.up] if dynamics.has_logits else []
        for level, step in enumerate(self.up):
            self.layers[level + 1] = step.start(self.layers[level])
        self.logits = self.layers[-1]
        self.terms: list[Term] = []
        if dynamics.alpha_disc:
            lowest = 0 if dynamics.tie_image else 1
            self.terms += [Term(self.up[n], n, n + 1) for n in range(lowest, self.top)]
        if dynamics.alpha_gen and (dynamics.steps or not network.training):
            lowest = 0 if dynamics.reconstruct_image else 1
            self.terms += [
                Term(translated(network.down[n]), n + 1, n) for n in reversed(range(lowest, self.top))
            ]

    def clamp(self, clamp: Array) -> None:
        """Start again, under `clamp`."""
        dynamics, layers = self.dynamics, self.layers
        layers[-1] = clamp
        self.shifts: list[Array | None] = [None] * len(layers)
        for term in self.terms:
            if term.is_upward:
                term.at_start = clamp - self.logits if term.target == self.top else None
            elif not dynamics.has_logits and term.target > 0:
                layers[term.target] = term.map.start(layers[term.source])
            elif not dynamics.has_logits or term.source == self.top or term.at_start is None:
                term.at_start = layers[term.target] - term.map.start(layers[term.source])
            units = 1 if dynamics.reduction == "sum" else layers[term.target][0].size
            term.weight = (dynamics.alpha_disc if term.is_upward else dynamics.alpha_gen) / units

    def _is_cross_entropy(self, term: Term) -> bool:
        return term.target == self.top and self.dynamics.loss == "cross_entropy"

    def _evaluate(self, term: Term) -> None:
        """Set the term's error, which is the negative slope of its energy at its prediction."""
        change = term.map.follow(self.shifts[term.source])
        if self._is_cross_entropy(term):
            clamp = self.layers[-1]
            logits = torch.from_numpy(_sum(self.logits, change)).double()
            self.log_probabilities = logits.log_softmax(1).numpy()
            term.error = (clamp - np.exp(self.log_probabilities) * clamp.sum(1, keepdims=True)).astype(
                np.float32
            )
            return
        if change is not None and (self.shifts[term.source] is None or not term.map.learns):
            change = change.copy()  # It may be the weights' drift, or the shift itself.
        term.error = _error(term.at_start, self.shifts[term.target], change)

    def evaluate(self) -> None:
        for term in self.terms:
            self._evaluate(term)

    def _pull(self, term: Term, beta: float | None) -> tuple[Array | None, Array | None]:
        """The term's error, and that taken back to its source if this is a latent."""
        self._evaluate(term)
        if term.error is None:
            return None, None
        if beta is not None:
            term.map.learn(term.error * (-term.weight / (beta * len(term.error))))
        return term.error, term.map.back(term.error) if 0 < term.source < self.top else None

    def _lasting(self, term: Term) -> Array | None:
        """An error may be its layer's shift itself, which later steps overwrite."""
        error = term.error
        return error.copy() if error is not None and error is self.shifts[term.target] else error

    def _forces(self, step: int, beta: float | None = None) -> list[list[Force]]:
        """At each layer. Given `beta`, the weights' gradients are taken in the same pass."""
        forces: list[list[Force]] = [[] for _ in self.layers]
        for term in self.terms:
            key = step, term.source, term.target
            term.error, pull = self.shared.get(key) or self._pull(term, beta)
            # The clamp's effect descends by one layer a step.
            if self.sharing and max(term.source, term.target) + step < self.top:
                self.shared[key] = self._lasting(term), pull
            if term.error is not None:
                forces[term.target].append((term.weight, term.error))
            if pull is not None:
                forces[term.source].append((-term.weight, pull))
        return forces

    def _error_forces(self, errors: list[Array | None]) -> list[list[Force]]:
        """Error-based PC: the top term's gradient is backpropagated to each layer's error."""
        forces: list[list[Force]] = [[] for _ in self.layers]
        self._propagate(errors)
        top = self.terms[-1]
        self._evaluate(top)
        slope: Any = top.error
        for level in reversed(range(1, self.top)):
            slope = self.up[level].back(slope)
            forces[level].append((-top.weight, slope))
            if (error := errors[level]) is not None:
                forces[level].append((top.weight, error))
        return forces

    def _propagate(self, errors: list[Array | None]) -> None:
        for level in range(1, self.top):
            self.shifts[level] = _sum(self.up[level - 1].follow(self.shifts[level - 1]), errors[level])
            self.terms[level - 1].error = errors[level]

    def _descend(
        self, positions: list[Any], forces_at: Callable[[int], list[list[Force]]], watch: Watch | None = None
    ) -> None:
        """Momentum descent on the latents' entries of `positions`."""
        earlier: dict[int, Array] = {}
        for step in range(self.dynamics.steps):
            forces = forces_at(step)
            if watch:
                watch(step)
            for level in range(1, self.top):
                if not forces[level]:
                    continue
                if level not in earlier:
                    positions[level], earlier[level] = aligned(2, *self.layers[level].shape)
                    positions[level][:] = earlier[level][:] = 0
                self._advance(positions[level], earlier[level], forces[level])
                positions[level], earlier[level] = earlier[level], positions[level]

    def _advance(self, position: Array, other: Array, forces: list[Force]) -> None:
        """A layer feels at most four forces: those of its two errors, and of its two predictions."""
        padded = forces + [(0.0, forces[-1][1])] * (4 - len(forces))
        weights = tuple(np.float32(-self.dynamics.step_size * weight) for weight, _ in padded)
        arrays = tuple(array.ravel() for _, array in padded)
        kernels.advance(position.ravel(), other.ravel(), arrays, weights, np.float32(self.dynamics.momentum))

    def settle(self, watch: Watch | None = None) -> None:
        """Afterwards, each term has its settled error. `watch` is called at every state, the last too."""
        if self.dynamics.rule == "error_based":
            errors: list[Array | None] = [None] * len(self.layers)
            self._descend(errors, lambda _step: self._error_forces(errors), watch)
            self._propagate(errors)
            self._evaluate(self.terms[-1])
        else:
            self._descend(self.shifts, self._forces, watch)
            self.evaluate()
        if watch:
            watch(self.dynamics.steps)

    def settle_incrementally(self, beta: float, update: Callable[[], None]) -> None:
        """`update` steps the weights by their gradients, and clears those. The last step's are left."""
        linear = self.linear_operations()
        for each in linear:
            each.hold()

        def forces_at(step: int) -> list[list[Force]]:
            if step > 0:
                update()
                for each in linear:
                    each.refresh()
            return self._forces(step, beta)

        self._descend(self.shifts, forces_at)

    def linear_operations(self) -> list[Linear]:
        maps = self.up + [term.map for term in self.terms if not term.is_upward]
        return [each for step in maps for each in step.leaves() if isinstance(each, Linear)]

    def energies(self) -> Array:
        """The generative and the discriminative energy of each image, in float64."""
        parts = np.zeros((2, len(self.layers[0])))
        for term in self.terms:
            if self._is_cross_entropy(term):
                parts[1] -= term.weight * np.vecdot(self.layers[-1], self.log_probabilities)
            elif term.error is not None:
                parts[int(term.is_upward)] += (
                    term.weight / 2 * np.vecdot(_rows(term.error), _rows(term.error))
                )
        return parts

    def movement(self) -> Array:
        """(image, latent): the mean of |δ|."""
        zeros = np.zeros(len(self.layers[0]))
        return np.stack(
            [zeros if each is None else np.abs(_rows(each)).mean(1) for each in self.shifts[1:-1]], 1
        )

    def learn(self, slopes: Array) -> None:
        """Add the weights' gradients of a loss that has these slopes at the images' energies.

        The image's map is always at its start, so its slopes are summed until `learn_from_image`.
        """
        for term in self.terms:
            if term.error is not None:
                factors = (-term.weight * slopes).astype(np.float32)[:, None]
                slope = (_rows(term.error) * factors).reshape(term.error.shape)
                if term.source == 0:
                    self.owe(slope)
                else:
                    term.map.learn(slope)

    def owe(self, slope: Array) -> None:
        """Keep a slope at the first latent's prediction from the image."""
        self.owed = _sum(self.owed, slope)

    def learn_from_image(self) -> None:
        if self.owed is not None:
            self.up[0].learn(self.owed)
