"""The settings of a study of kind `six-conditions`. Values live in config/studies/."""

from collections.abc import Container, Iterator, Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from pcprobe.files import read_json
from pcprobe.network.architectures.papers import Papers
from pcprobe.network.conditions import Condition
from pcprobe.network.settings import ProbeSettings, RunSettings, Training
from pcprobe.pipeline.job import Folder
from pcprobe.pipeline.study import Run
from pcprobe.settings import Count, Distinct, Name, Positive, Seeds, Settings, Sorted
from pcprobe.studies.common.papers import departures, published
from pcprobe.studies.networks.study import SUMMARY, NetworkStudy

CONDITIONS = ("c1", "c3", "c4", "c5", "c6")
"""C2 trains nothing: it looks inside C1's network."""
VERDICTS = "reports/predictions.json"
Prediction = Literal["P1", "P2", "P3", "P4", "P5"]
NEEDED = {"P1": ("c1", "c5", "c6"), "P2": ("c1",), "P3": ("c5",), "P4": ("c3",), "P5": ("c5", "c6")}
"""The conditions that each prediction is judged on."""


def figure_names(conditions: Container[str]) -> list[str]:
    """The paper's figures that these conditions allow."""
    needs = {"figure1": "c1", "figure2": "c5"}
    return [*(name for name, condition in needs.items() if condition in conditions), "figure3"]


class Experiment(Condition):
    alpha_gen: Positive
    """The weight of the top-down errors. If left out, 1."""
    movement_clamp: Literal["label"] = "label"
    """Movement is always measured with the label clamped."""
    softmax: Literal["max_probability", "probability_margin"]
    """The score that stands for softmax's confidence. The margin is always reported too."""
    read_epochs: Annotated[tuple[Count, ...], Distinct, Sorted] = Field((), max_length=50)
    """The network is also read after each of these epochs."""
    read_noise: Annotated[tuple[Positive, ...], Distinct, Sorted] = Field((), max_length=50)
    """The final network is also probed with each of these σ."""
    more_seeds: Seeds | None = None
    """Seeds for this condition alone, besides the study's, where its checks need more."""


class Rules(Settings):
    """The thresholds that turn measurements into verdicts."""

    equivalence: Positive
    """The largest difference in AUROC₂ that counts as none."""
    reference_epoch: Count
    """The epoch whose Δ is compared with the last one's. It must be among `c1`'s `read_epochs`."""
    gap_kept: Positive
    """The share of that epoch's gap that must remain at the last."""
    relative_movement: Positive
    """The latents hardly move if every layer's shift, over its size, is below this."""
    consistency_ratio: Positive
    """The top layer's error under the true class, over that under the others, must be below this."""
    explained_share: Positive
    """The R² of the energy margin on the log-softmax margin must be above this."""
    chance_margin: Positive
    """The residual's AUROC₂ counts as chance within this distance of ½."""


class Study(NetworkStudy):
    kind: Literal["six-conditions"]
    """The predecessor paper's design. See docs/six-conditions.md."""
    conditions: Mapping[Name, Experiment]
    """`c1` and `c3` to `c6`, or those that `predictions` need, with the papers' rule and network."""
    training: Training
    """How every network is trained."""
    rules: Rules
    """The thresholds of the paper's claims."""
    predictions: Annotated[tuple[Prediction, ...], Distinct, Sorted, Field(min_length=1)] | None = None
    """The predictions to judge. By default all five, and the premises behind them."""

    @model_validator(mode="after")
    def _has_the_papers_design(self) -> Self:
        needed = sorted({name for each in self.predictions or () for name in NEEDED[each]} or CONDITIONS)
        if sorted(self.conditions) != needed:
            raise ValueError(f"conditions: they must be {', '.join(needed)}")
        for name, condition in self.conditions.items():
            for broken, cause in (
                (
                    any(n >= self._epochs(name) for n in condition.read_epochs),
                    "read_epochs must come before the last",
                ),
                (
                    condition.rule != "papers" or not isinstance(self.network_of(name), Papers),
                    "this kind of study needs the papers' rule and backbone",
                ),
                (set(condition.more_seeds or ()) & set(self.seeds), "more_seeds repeats one of the seeds"),
                (condition.probe_noise, "give read_noise, not probe_noise"),
                (condition.read_noise and not condition.probe_steps, "read_noise needs probe_steps above 0"),
                (name != "c4" and not condition.trains_generator, "the probe needs train_steps or a decoder"),
                (
                    condition.alpha_disc or condition.reconstruct_image,
                    "the paper's energy is that of standard PC",
                ),
            ):
                if broken:
                    raise ValueError(f"conditions.{name}: {cause}")
        c1, _, c4, c5, c6 = (self.conditions.get(name) for name in CONDITIONS)
        if c1 and self.rules.reference_epoch not in c1.read_epochs:
            raise ValueError("rules.reference_epoch: it must be among c1's read_epochs")
        if c1 and c4 and (c1.read_epochs, self._epochs("c1")) != (c4.read_epochs, self._epochs("c4")):
            raise ValueError("conditions.c4: as the control, it needs c1's epochs and read_epochs")
        if c5 and (not c5.read_noise or (c6 and not set(c6.read_noise) <= set(c5.read_noise))):
            raise ValueError("conditions.c5: read_noise needs at least one value, and all of c6's")
        if c5 and c6 and self.judges("P5") and c5.more_seeds != c6.more_seeds:
            raise ValueError("conditions.c6: P5 pairs its runs with c5's, so they need the same more_seeds")
        if not self.predictions and any(each.more_seeds for each in self.conditions.values()):
            raise ValueError("conditions: the premises pair runs by seed, so more_seeds needs `predictions`")
        return self

    def judges(self, prediction: str) -> bool:
        return not self.predictions or prediction in self.predictions

    def seeds_of(self, condition: str) -> tuple[int, ...]:
        return self.seeds + (self.conditions[condition].more_seeds or ())

    def _epochs(self, name: str) -> int:
        return self.conditions[name].epochs or self.training.epochs

    def run_settings(self, name: str, seed: int, alpha: float | None = None) -> RunSettings:
        settings = super().run_settings(name, seed, alpha)
        return settings.model_copy(update={"kept_epochs": self.conditions[name].read_epochs})

    def _readings(self, name: str) -> list[dict[str, Any]]:
        """Each time that a condition's network is read. The main reading has the condition's name."""
        condition = self.conditions[name]
        main = {"reading": name, "epoch": self._epochs(name), "final": True, "sigma": 0.0, "as_run": True}
        without_cross_entropy = main | {"reading": f"{name} without cross-entropy", "as_run": False}
        return [
            *(
                main | {"reading": f"{name} epoch {n}", "epoch": n, "final": False}
                for n in condition.read_epochs
            ),
            main,
            *(
                main | {"reading": f"{name} sigma {sigma:g}", "sigma": sigma}
                for sigma in condition.read_noise
            ),
            *([without_cross_entropy] if condition.probe_cross_entropy else []),
        ]

    def _probe(self, run: Run, reading: dict[str, Any]) -> ProbeSettings:
        changes = {"probe_noise": reading["sigma"]} | (
            {} if reading["as_run"] else {"probe_cross_entropy": False}
        )
        return self.probe_settings(run.condition, self.evaluation.images, None, run.seed, **changes)

    def probes(self, run: Run) -> list[ProbeSettings]:
        probed = self.conditions[run.condition].trains_generator
        return [self._probe(run, reading) for reading in self._readings(run.condition) if probed]

    def verdict_lines(self, folder: Folder) -> Iterator[tuple[str, str]]:
        return ((claim["topic"], claim["verdict"]) for claim in read_json(folder / VERDICTS)["claims"])

    def series_settings(self, run: Run) -> dict[str, Any]:
        readings = [
            {
                "name": each["reading"],
                "epoch": None if each["final"] else each["epoch"],
                "probe": self._probe(run, each).plain(),
            }
            for each in self._readings(run.condition)
        ]
        return {"readings": readings, "probed": self.conditions[run.condition].trains_generator}

    def dissects(self, run: Run) -> bool:
        """C2 bears on the premises alone."""
        return run.condition == "c1" and not self.predictions

    def dissection_settings(self, run: Run) -> dict[str, Any]:
        probe = self.probe_settings(run.condition, self.evaluation.images, None, run.seed)
        network = self.run_settings(run.condition, run.seed).network
        return {"probe": probe.plain(), "seed": run.seed, "network": network.plain()}

    def run_files(self, run: Run, *folders: Folder) -> dict[str, dict[str, Any]]:
        files = {
            "checkpoint.safetensors": self.training_settings(run),
            "evaluation.parquet": self.series_settings(run),
            "readouts.parquet": {},
        }
        if self.dissects(run):
            files["dissection.parquet"] = self.dissection_settings(run)
        return {run.file(name): settings for name, settings in files.items()}

    @property
    def readings(self) -> dict[str, list[dict[str, Any]]]:
        return {name: self._readings(name) for name in sorted(self.conditions)}

    @property
    def softmax(self) -> dict[str, str]:
        return {name: self.conditions[name].softmax for name in sorted(self.conditions)}

    @property
    def figures(self) -> list[str]:
        return figure_names(self.conditions)

    @property
    def judging(self) -> dict[str, Any]:
        return self.plain(include={"rules", "predictions"}, exclude_none=True)

    def fixed_settings(self) -> dict[str, Any]:
        design = {"readings": self.readings, "softmax": self.softmax, "images": self.evaluation.images}
        words = {"title": self.title, "descriptions": self.descriptions}
        return self.label() | design | words | self.judging

    def summaries(self) -> dict[str, list[Run]]:
        return {SUMMARY: self.runs()}

    def verdict_files(self) -> list[str]:
        return [VERDICTS]

    @property
    def paper(self) -> dict[str, Any]:
        return published(Path(__file__).with_name("published.yaml"))

    @property
    def has_papers_protocol(self) -> bool:
        return departures(self.plan(), "six-conditions") <= {"seeds", "rules"}
