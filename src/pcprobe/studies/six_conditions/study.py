"""The settings and jobs of a study of kind `six-conditions`. Values live in config/studies/."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from pcprobe.files import digest, read_json
from pcprobe.network.settings import Condition, ProbeSettings, RunSettings
from pcprobe.pipeline.job import Folder, Job
from pcprobe.pipeline.review import standing
from pcprobe.settings import Count, Distinct, Name, Positive, Settings, Sorted
from pcprobe.studies.networks.study import SUMMARY, NetworkStudy, Run, per_run
from pcprobe.studies.probe.report_graph import published, table_files

PUBLISHED = Path(__file__).with_name("published.yaml")
CONDITIONS = ("c1", "c3", "c4", "c5", "c6")
"""C2 trains nothing: it looks inside C1's network."""
VERDICTS = "reports/predictions.json"
TABLES = ("readings", "losses", "settling", "layers", "decomposition")


class Experiment(Condition):
    alpha_gen: Positive
    movement_clamp: Literal["label"] = "label"
    softmax: Literal["max_probability", "probability_margin"]
    """Softmax's confidence as run."""
    read_epochs: Annotated[tuple[Count, ...], Distinct, Sorted] = Field((), max_length=50)
    """The network is also read after each of these epochs."""
    read_noise: Annotated[tuple[Positive, ...], Distinct, Sorted] = Field((), max_length=50)
    """The final network is also probed with each of these σ."""


class Rules(Settings):
    """The thresholds that turn measurements into verdicts; the study file explains each."""

    equivalence: Positive
    reference_epoch: Count
    gap_kept: Positive
    relative_movement: Positive
    consistency_ratio: Positive
    explained_share: Positive
    chance_margin: Positive


class Study(NetworkStudy):
    kind: Literal["six-conditions"]
    conditions: Mapping[Name, Experiment]
    rules: Rules

    @model_validator(mode="after")
    def _has_the_papers_design(self) -> Self:
        if sorted(self.conditions) != list(CONDITIONS):
            raise ValueError(f"conditions: they must be {', '.join(CONDITIONS)}")
        for name, condition in self.conditions.items():
            for broken, cause in (
                (
                    any(n >= self._epochs(name) for n in condition.read_epochs),
                    "read_epochs must come before the last",
                ),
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
        c1, _, c4, c5, c6 = (self.conditions[name] for name in CONDITIONS)
        if self.rules.reference_epoch not in c1.read_epochs:
            raise ValueError("rules.reference_epoch: it must be among c1's read_epochs")
        if (c1.read_epochs, self._epochs("c1")) != (c4.read_epochs, self._epochs("c4")):
            raise ValueError("conditions.c4: as the control, it needs c1's epochs and read_epochs")
        if not c5.read_noise or not set(c6.read_noise) <= set(c5.read_noise):
            raise ValueError("conditions.c5: read_noise needs at least one value, and all of c6's")
        return self

    def _epochs(self, name: str) -> int:
        return self.conditions[name].epochs or self.training.epochs

    def run_settings(self, name: str, seed: int, alpha: float | None = None) -> RunSettings:
        settings = super().run_settings(name, seed, alpha)
        return settings.model_copy(update={"kept_epochs": self.conditions[name].read_epochs})

    def _readings(self, name: str) -> list[dict[str, Any]]:
        """Each time that a condition's network is read. The main reading has the condition's name."""
        condition = self.conditions[name]
        main = {"reading": name, "epoch": self._epochs(name), "final": True, "sigma": 0.0, "as_run": True}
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
            *[main | {"reading": f"{name} without cross-entropy", "as_run": False}]
            * condition.probe_cross_entropy,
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

    def _run_jobs(self, run: Run) -> list[Job]:
        readings = [
            {
                "name": each["reading"],
                "epoch": None if each["final"] else each["epoch"],
                "probe": self._probe(run, each).plain(),
            }
            for each in self._readings(run.condition)
        ]
        settings = {"readings": readings, "probed": self.conditions[run.condition].trains_generator}
        series = self.checkpoint_job("evaluate_series", run, "evaluation", settings)
        readouts = Job(
            "read_series", {"readouts": run.file("readouts.parquet")}, series.outputs, run=run.name
        )
        jobs = [self.training_job(run), series, readouts]
        if run.condition == "c1":
            settings = {"probe": readings[len(self.conditions["c1"].read_epochs)]["probe"], "seed": run.seed}
            settings["network"] = self.run_settings("c1", run.seed).network.plain()
            jobs.append(self.checkpoint_job("dissect", run, "dissection", settings, shared=True))
        return jobs

    def fingerprint(self) -> str:
        """The hash of the plan but for its seeds and rules."""
        return digest({key: value for key, value in self.plan().items() if key not in ("seeds", "rules")})

    def jobs(self, folder: Folder) -> list[Job]:
        runs, label, paper = self.main_runs(), self.label(), published(PUBLISHED)
        found = [self.data_job(), *(job for run in runs for job in self._run_jobs(run))]
        context, tables = label | standing(self, found, folder), table_files(*TABLES)
        inputs = (
            per_run(runs, "readouts") | per_run(runs, "history") | per_run(self.main_runs("c1"), "dissection")
        )
        design = {
            "runs": [run._asdict() for run in runs],
            "readings": {name: self._readings(name) for name in CONDITIONS},
            "softmax": {name: self.conditions[name].softmax for name in CONDITIONS},
        }
        verdicts, comparison = {"verdicts": VERDICTS}, table_files("comparison")
        judged = {"paper": paper, "judged": self.fingerprint() == paper["protocol"]}
        images = {f"figure{n}": f"reports/figures/figure{n}.png" for n in (1, 2, 3)}
        prints = {f"{key}.pdf": name.replace(".png", ".pdf") for key, name in images.items()}
        pages = {"page": "reports/index.html", "text": "reports/tables/tables.md"}
        about = context | {"title": self.title, "images": self.evaluation.images}
        return [
            *found,
            Job("six_measure", {"summary": SUMMARY} | tables, inputs, design),
            Job("six_judge", verdicts, tables, context | {"rules": self.rules.plain()}),
            Job("six_compare", comparison, tables, label | judged),
            Job("six_draw", images | prints, table_files("readings"), label, replay="never"),
            Job("six_report", pages, tables | verdicts | comparison | images, about),
        ]
