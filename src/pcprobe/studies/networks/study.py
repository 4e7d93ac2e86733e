"""What every study that trains networks has: conditions × seeds, on one data set."""

from abc import abstractmethod
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import Discriminator, Field, Tag, model_validator

from pcprobe.data.fingerprint import RECORDS, fingerprint
from pcprobe.data.settings import MAX_IMAGES, OWN_SOURCES, TEST_IMAGES, Data, UserPath, require_test_images
from pcprobe.errors import InputError
from pcprobe.files import digest
from pcprobe.network.architectures.papers import Papers
from pcprobe.network.conditions import Condition
from pcprobe.network.settings import (
    Architecture,
    Device,
    ProbeSettings,
    RunSettings,
    Solver,
    Training,
)
from pcprobe.pipeline.job import DATA, Folder, Job, receipt_name
from pcprobe.pipeline.ledger import Ledger
from pcprobe.pipeline.receipts import read_receipt
from pcprobe.pipeline.registration import read_registration
from pcprobe.pipeline.study import BaseStudy, Run
from pcprobe.settings import Count, Name, Seeds, Settings
from pcprobe.studies.networks.command import Command

SUMMARY = "results/summary.parquet"
MAX_RUNS = 3000


class Evaluation(Settings):
    images: Count
    """How many test images are evaluated, from the first."""


def _registered_images(folder: Folder) -> str | None:
    """The registered `data.sha256`. It is for the audit to report a damaged registration."""
    with suppress(InputError):
        if registration := read_registration(folder.registration):
            return registration["plan"].get("data", {}).get("sha256")
    return None


def _kind_of_condition(value: Any) -> str:
    is_command = isinstance(value, Command) or (isinstance(value, Mapping) and "command" in value)
    return "[command]" if is_command else "[network]"  # Error messages leave out what is in brackets.


AnyCondition = Annotated[
    Annotated[Condition, Tag("[network]")] | Annotated[Command, Tag("[command]")],
    Discriminator(_kind_of_condition),
]


class NetworkStudy(BaseStudy):
    data: Data
    """The images that the networks are trained and tested on. See docs/data.md."""
    data_dir: UserPath = Path("data")
    """Where the data set is, or is downloaded to. For the source `npz`, the file."""
    device: Device = "cpu"
    """`auto` uses CUDA if it is there, and `cuda` insists on it. See docs/cluster.md."""
    network: Architecture | None = None
    """The network of every condition that has none of its own. See docs/networks.md."""
    training: Training | None = None
    """How every network is trained. A study of outside commands alone needs none."""
    conditions: Mapping[Name, AnyCondition] = Field(min_length=1)
    """The ways of building and training a network that the study compares, each under a name of yours."""
    seeds: Seeds = Field(min_length=3)
    """Each condition is trained once with each seed, which fixes the run's random choices."""
    evaluation: Evaluation
    """The test images that each trained network is read on."""
    solver: Solver = Solver()
    """How settling is computed. See docs/solvers.md."""

    @model_validator(mode="after")
    def _within_limits(self) -> Self:
        if self.evaluation.images > (available := TEST_IMAGES.get(self.data.source, MAX_IMAGES)):
            raise ValueError(f"evaluation.images: {self.data.source} has only {available} test images")
        if self.run_count > MAX_RUNS:
            raise ValueError(f"seeds: {self.run_count} runs are more than the limit of {MAX_RUNS}")
        for name, condition in self.network_conditions.items():
            if not (condition.network or self.network):
                raise ValueError(f"network: give one to the study, or to condition {name}")
            if not self.training:
                raise ValueError(f"training: condition {name} needs it")
        return self

    @property
    def network_conditions(self) -> dict[str, Condition]:
        """Those that pcprobe trains itself."""
        return {name: each for name, each in self.conditions.items() if isinstance(each, Condition)}

    @property
    def commands(self) -> dict[str, Command]:
        return {name: each for name, each in self.conditions.items() if isinstance(each, Command)}

    def network_of(self, name: str) -> Architecture:
        network = self.condition(name).network or self.network
        assert network
        return network

    def code_files(self) -> list[str]:
        owners: list[Any] = [*map(self.network_of, self.network_conditions), *self.commands.values()]
        return sorted({str(path) for owner in owners for path in owner.code_files})

    @property
    def run_count(self) -> int:
        return sum(len(self.seeds_of(name)) for name in self.conditions)

    def seeds_of(self, condition: str) -> tuple[int, ...]:
        return self.seeds

    def plan(self) -> dict[str, Any]:
        plan = super().plan()
        for condition in plan["conditions"].values():
            del condition["description"]
        return plan

    @property
    def descriptions(self) -> dict[str, str]:
        """One that several conditions have is the first's alone: the others took it along with `<<:`."""
        owners: dict[str, str] = {}
        for name, condition in self.conditions.items():
            if condition.description:
                owners.setdefault(condition.description, name)
        return {name: description for description, name in owners.items()}

    def with_files(self, folder: Folder) -> Self:
        if self.data.source not in OWN_SOURCES:
            return self
        found = fingerprint(self.data, self.data_dir, folder / RECORDS, _registered_images(folder))
        data = self.data.model_copy(update={"sha256": found})
        # The data node checks this too, but does not run again when only `evaluation` changes.
        built = read_receipt(folder / receipt_name(DATA))
        if built and built["settings"] == data.plain() and "test_images" in built["facts"]:
            require_test_images(self.evaluation.images, built["facts"]["test_images"])
        return self.model_copy(update={"data": data})

    def has_own_runs(self, folder: Folder) -> bool:
        """Whether any run is trained here. If all are imported, the images may not be at hand."""
        past = Ledger(folder)
        return any((past.result(run.name) or {}).get("event") != "imported" for run in self.runs())

    @property
    def compute(self) -> dict[str, int | str]:
        """The options of a job that runs a network."""
        return {"threads": self.threads, "device": self.device}

    def condition(self, name: str) -> Condition:
        if name not in self.conditions:
            raise InputError(
                f"there is no condition {name}; study {self.name} has {', '.join(self.conditions)}"
            )
        if isinstance(condition := self.conditions[name], Command):
            raise InputError(f"condition {name} is run by an outside command, so it has no network here")
        return condition

    def main_runs(self, *conditions: str) -> list[Run]:
        """Conditions are in alphabetical order, so that their order in a study file changes nothing."""
        names = sorted(set(conditions) or self.conditions)
        return [Run(f"runs/{name}/seed-{seed}", name, seed) for name in names for seed in self.seeds_of(name)]

    def runs(self) -> list[Run]:
        return self.main_runs()

    def trained_runs(self) -> list[Run]:
        """Those that are trained here, and so have a history."""
        commands = self.commands
        return [run for run in self.runs() if run.condition not in commands]

    def _alpha(self, name: str, alpha: float | None) -> float | None:
        return alpha

    def run_settings(self, name: str, seed: int, alpha: float | None = None) -> RunSettings:
        condition = self.condition(name)
        assert self.training
        return RunSettings(
            seed=seed,
            network=self.network_of(name),
            dynamics=condition.training_dynamics(self._alpha(name, alpha)),
            readout=condition.readout,
            scaling=condition.scaling,
            training=condition.training(self.training),
            decoder=condition.decoder,
            solver=self.solver.name,
            check_images=self.solver.check_images,
            gradient_tolerance=self.solver.gradient_tolerance,
        )

    def probe_settings(
        self, name: str, images: int | None, alpha: float | None = None, seed: int = 0, **changes: Any
    ) -> ProbeSettings:
        """`changes` are to the condition's keys."""
        condition = self.condition(name).model_copy(update=changes)
        network = self.network_of(name)
        return ProbeSettings(
            dynamics=condition.probe_dynamics(self._alpha(name, alpha)),
            scaling=condition.scaling,
            images=images,
            solver=self.solver.name,
            check_images=self.solver.check_images,
            energy_tolerance=self.solver.energy_tolerance,
            movement_tolerance=self.solver.movement_tolerance,
            cross_entropy=condition.probe_cross_entropy,
            seed=seed if condition.probe_noise else 0,
            network=None if isinstance(network, Papers) else network,
        )

    @abstractmethod
    def probes(self, run: Run) -> list[ProbeSettings]:
        """Each time that a run's network is probed."""

    def run(self, name: str) -> Run:
        """The planned run of that name."""
        _, condition, last = name.split("/")
        seed = int(last.removeprefix("seed-"))
        is_planned = condition in self.conditions and seed in self.seeds_of(condition)
        if is_planned and name == f"runs/{condition}/seed-{seed}":
            return Run(name, condition, seed)
        raise InputError(f"{name} is not part of study {self.name}")

    def training_settings(self, run: Run, *folders: Folder) -> dict[str, Any]:
        return self.run_settings(run.condition, run.seed, run.alpha).plain()

    def trained_alike(self) -> dict[str, str]:
        """For each condition, the first in alphabetical order that trains exactly as it does."""
        first: dict[str, str] = {}
        fixed = sorted(
            name for name, each in self.network_conditions.items() if each.alpha_gen != "calibrated"
        )
        return {name: first.setdefault(digest(self.run_settings(name, 0).plain()), name) for name in fixed}

    def before_training(self, run: Run, trained_alike: Mapping[str, str]) -> list[str]:
        """The files that a run's training waits for."""
        first = trained_alike.get(run.condition, run.condition)
        return [] if first == run.condition else [f"results/runs/{first}/seed-{run.seed}/history.parquet"]

    @property
    def data_options(self) -> dict[str, Any]:
        return {"data_dir": str(self.data_dir), "test_images": self.evaluation.images}

    def shared_files(self) -> dict[str, Job]:
        return {DATA: Job("data", {"data": DATA}, {}, self.data.plain(), self.data_options)}

    def score_lines(self, folder: Folder, run: Run) -> Iterator[tuple[str, str]]:
        """Δ, once for each level of noise at which the run is probed."""
        import pandas as pd

        summary = pd.read_parquet(folder / SUMMARY)
        deltas = summary["delta"][(summary["condition"] == run.condition) & (summary["seed"] == run.seed)]
        if len(deltas):
            yield f"Δ of {run.name}", " ".join("undefined" if pd.isna(x) else f"{x:+.6f}" for x in deltas)
