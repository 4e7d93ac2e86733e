"""The settings of a network, its training and its probe."""

from typing import Literal

from pydantic import Field, model_validator

from pcprobe.data.settings import Batching
from pcprobe.network.architectures import Architecture
from pcprobe.settings import Count, Positive, Seed, Settings, Steps, Weight

SolverName = Literal["fast", "literal"]
Readout = Literal["cross_entropy", "mse", "none"]
Scaling = Literal["standardised", "symmetric"]
Device = Literal["cpu", "auto", "cuda"]


class Form(Settings):
    """What a condition and its dynamics share."""

    alpha_disc: Weight
    step_size: Positive
    momentum: Weight = Field(lt=1)
    reduction: Literal["mean", "sum"] = "mean"
    tie_image: bool = False
    """Add d(z1, V1(x)) to E_disc."""
    reconstruct_image: bool = False
    """Add d(x, G0(z1)) to E_gen."""


class Descent(Settings):
    """The momentum descent that settles an energy."""

    steps: Steps
    step_size: Positive
    momentum: Weight = Field(lt=1)
    noise: Weight = 0
    samples: Count = 1
    """How many of the last states count in the training loss."""


class Dynamics(Form, Descent):
    """An energy, and its descent."""

    alpha_gen: Positive


class Decoder(Settings):
    """Training of the G maps alone, after the encoder's."""

    epochs: Count
    learning_rate: Positive


class Condition(Form):
    alpha_gen: Positive | Literal["calibrated"]
    readout: Readout
    scaling: Scaling
    train_steps: Steps
    """With 0, training is plain backpropagation through the encoder."""
    probe_steps: Steps
    train_noise: Weight = 0
    probe_noise: Weight = 0
    train_samples: Count = 1
    probe_cross_entropy: bool = False
    epochs: Count | None = None
    decoder: Decoder | None = None
    network: Architecture | None = None
    movement_clamp: Literal["label", "prediction"]

    @model_validator(mode="after")
    def _learns_labels(self) -> "Condition":
        if self.readout == "none" and self.alpha_disc == 0:
            raise ValueError("with readout none and alpha_disc 0, nothing trains the logits")
        if self.tie_image and self.alpha_disc == 0:
            raise ValueError("tie_image is a term of E_disc, so it needs an alpha_disc above 0")
        if not self.train_steps and self.alpha_disc:
            raise ValueError("train_steps 0 is backpropagation, which needs an alpha_disc of 0")
        for work in ("train", "probe"):
            if getattr(self, f"{work}_noise") and not getattr(self, f"{work}_steps"):
                raise ValueError(f"{work}_noise needs {work}_steps above 0")
        if self.train_samples > max(self.train_steps, 1):
            raise ValueError("train_samples is more than train_steps")
        return self

    @property
    def trains_generator(self) -> bool:
        return bool(self.train_steps or self.decoder)

    def dynamics(self, alpha_gen: float | None, **schedule: float) -> Dynamics:
        alpha = self.alpha_gen if alpha_gen is None else alpha_gen
        form = self.model_dump(include=set(Form.model_fields))
        return Dynamics.model_validate(form | schedule | {"alpha_gen": alpha})


class Training(Batching):
    epochs: Count
    learning_rate: Positive
    weight_decay: Weight


class Solver(Settings):
    """Which solver is tried first, and how closely `fast` must follow `literal` to be used."""

    name: SolverName
    check_images: Count = Field(ge=2, le=128)
    gradient_tolerance: Positive
    energy_tolerance: Positive
    movement_tolerance: Positive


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
