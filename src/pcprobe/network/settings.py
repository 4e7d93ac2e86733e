"""The settings of a network's energy, its training and its probe."""

import math
from typing import Annotated, Literal

from pydantic import Field, field_validator

from pcprobe.data.settings import Batching
from pcprobe.network.architectures import Architecture
from pcprobe.settings import Count, Positive, Seed, Settings, Steps, Weight

SolverName = Literal["fast", "literal"]
Rule = Literal[
    "papers", "discriminative", "incremental", "error_based", "bidirectional", "generative", "backpropagation"
]
Readout = Literal["cross_entropy", "mse", "none"]
Scaling = Literal["standardised", "symmetric", "own"]
Device = Literal["cpu", "auto", "cuda"]
Momentum = Annotated[Weight, Field(lt=1)]


class Nudging(Settings):
    """Clamp the output at u − β(u − y), for the feedforward u and the label y, and divide gradients by β."""

    beta: float = Field(ge=-1, le=1)
    """β in the first epoch. If negative, the output is pushed away from the label."""
    growth: Weight | None = None
    """Added to the size of β after each epoch, up to 1."""

    @field_validator("beta")
    @classmethod
    def _moves(cls, beta: float) -> float:
        if beta == 0:
            raise ValueError("gradients are divided by it, so it cannot be 0")
        return beta

    def after(self, epochs: int) -> float:
        return math.copysign(min(abs(self.beta) + epochs * (self.growth or 0), 1), self.beta)


class Form(Settings):
    """What a condition and its dynamics share."""

    rule: Rule = "papers"
    """How the weights learn. docs/learning.md describes each rule."""
    loss: Literal["squared_error", "cross_entropy"] = "squared_error"
    """The top term of the energy, between the clamp and its prediction. It is also backpropagation's loss."""
    alpha_disc: Weight
    """The weight of the bottom-up errors. If left out, 0 for the rules `papers` and `generative`, else 1."""
    step_size: Positive
    """The size of a settling step. It can be left out if nothing settles."""
    momentum: Momentum
    """The momentum of settling. If left out, 0."""
    reduction: Literal["mean", "sum"] = "mean"
    """How a layer's squared errors are combined. Every rule but `papers` sums them."""
    tie_image: bool = False
    """Count the error of the first latent's prediction from the image. Most rules always do."""
    reconstruct_image: bool = False
    """Count the error of the image's prediction from the first latent, as the generative rules do."""


class Descent(Settings):
    """The momentum descent that settles an energy."""

    steps: Steps
    step_size: Positive
    momentum: Momentum
    noise: Weight = 0
    samples: Count = 1
    """How many of the last states count in the training loss."""


class Dynamics(Form, Descent):
    """An energy, and its descent. The last two keys concern training alone."""

    alpha_gen: Weight
    nudging: Nudging | None = None
    contrastive: Positive | None = None

    @property
    def has_logits(self) -> bool:
        return self.rule != "generative"


class Decoder(Settings):
    """Training of the top-down maps alone, after the encoder's."""

    epochs: Count
    """Passes through the training images."""
    learning_rate: Positive
    """AdamW's rate."""


class Schedule(Settings):
    """The learning rate as a multiple of `learning_rate`: a linear warm-up, then a fall."""

    warm_up: Weight = Field(0, lt=1)
    """The share of all steps that the warm-up takes."""
    initial: Weight = 1
    """The multiple at the first step, if there is a warm-up."""
    peak: Positive = 1
    """The multiple after the warm-up."""
    final: Weight = 0
    """The multiple at the end."""
    fall: Literal["cosine", "linear"] = "cosine"
    """The shape of the fall."""

    def multiple(self, progress: float) -> float:
        """`progress` is the share of all steps that are done."""
        if progress < self.warm_up:
            return self.initial + (self.peak - self.initial) * progress / self.warm_up
        fallen = min((progress - self.warm_up) / (1 - self.warm_up), 1)
        left = (1 + math.cos(math.pi * fallen)) / 2 if self.fall == "cosine" else 1 - fallen
        return self.final + (self.peak - self.final) * left


class Training(Batching):
    epochs: Count
    """Passes through the training images."""
    learning_rate: Positive
    """AdamW's rate."""
    weight_decay: Weight = 0
    """AdamW's decay."""
    schedule: Schedule | None = None
    """How the rate changes. Without one it is constant."""
    drop_last: bool = False
    """Leave out each epoch's last batch if it is short."""
    validation_images: Count | None = None
    """Hold out so many training images, the same for every seed, and record each epoch's accuracy on them."""


class Solver(Settings):
    """Whether a quicker solver is tried, and how closely it must follow `literal` to be used."""

    name: SolverName = "fast"
    """`fast` tries the quickest solver that suits the condition; `literal` uses autograd alone."""
    check_images: Count = Field(default=4, ge=2, le=128)
    """The images on which solvers are compared, and the distance from backpropagation is measured."""
    gradient_tolerance: Positive = 5e-3
    """The largest relative error of any gradient tensor."""
    energy_tolerance: Positive = 1e-4
    """The largest relative error of a settled energy."""
    movement_tolerance: Positive = 1e-3
    """The largest relative error of the latents' movement."""


class RunSettings(Settings):
    """Everything that a run's weights depend on, besides the data and the thread count."""

    seed: Seed
    network: Architecture
    dynamics: Dynamics
    readout: Readout
    scaling: Scaling
    training: Training
    solver: SolverName
    check_images: Count
    gradient_tolerance: Positive
    max_steps: Count | None = None
    decoder: Decoder | None = None
    kept_epochs: tuple[Count, ...] = ()
    """The checkpoint also holds the network as it was after each of these."""


class ProbeSettings(Settings):
    """Everything that an evaluation depends on, besides the weights and the data."""

    dynamics: Dynamics
    scaling: Scaling
    images: Count | None
    solver: SolverName
    check_images: Count
    energy_tolerance: Positive
    movement_tolerance: Positive
    cross_entropy: bool = False
    """Add −log softmax(logits) of the class to its energy."""
    seed: Seed = 0
    """Of the noise."""
    network: Architecture | None = None
    """None for the papers' backbone, whose widths are read from the checkpoint."""
