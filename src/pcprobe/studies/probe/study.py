"""A study of the probe: conditions × seeds, a calibration sweep and hypotheses."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, Self, get_args

from pcprobe.data.test_sets import OWN_FILES
from pcprobe.errors import InputError
from pcprobe.files import read_json
from pcprobe.network.architectures.papers import Papers
from pcprobe.network.readings import Grid, Measurement, Readings
from pcprobe.network.settings import ProbeSettings, RunSettings
from pcprobe.pipeline.job import DATA, TEST_SETS, Folder, Job, receipt_name
from pcprobe.pipeline.receipts import read_receipt
from pcprobe.pipeline.study import Run
from pcprobe.studies.common.papers import departures, published
from pcprobe.studies.networks.study import SUMMARY
from pcprobe.studies.probe.readings import (
    measurements_of,
    why_unmeasured,
)
from pcprobe.studies.probe.settings import Design

SWEEP = "results/calibration.parquet"
SELECTION = "results/selection.json"


class Study(Design):
    def with_files(self, folder: Folder) -> Self:
        study, hashed = super().with_files(folder), {}
        for name, each in (self.test_sets or {}).items():
            if each.source in OWN_FILES and each.data_dir and (each.data_dir.exists() or not each.sha256):
                from pcprobe.data.shifted import files_hash

                try:
                    hashed[name] = each.model_copy(update={"sha256": files_hash(each, each.data_dir)})
                except InputError as error:
                    raise InputError(f"test_sets.{name}.{error}") from None
        return (
            study.model_copy(update={"test_sets": {**self.test_sets, **hashed}}) if self.test_sets else study
        )

    def shared_files(self) -> dict[str, Job]:
        if not self.test_sets:
            return super().shared_files()
        settings = self.plain(include={"data", "test_sets"}) | {"images": self.evaluation.scored}
        places = {name: str(each.place(self.data_dir)) for name, each in self.test_sets.items()}
        job = Job("gather_test_sets", {"data": TEST_SETS}, {"data": DATA}, settings, {"places": places})
        return super().shared_files() | {TEST_SETS: job}

    def run_settings(self, name: str, seed: int, alpha: float | None = None) -> RunSettings:
        settings = super().run_settings(name, seed, alpha)
        return settings.model_copy(update={"kept_epochs": self.kept_epochs(name)})

    @property
    def measurements(self) -> list[str]:
        if self.evaluation.readouts == "all":
            return sorted(get_args(Measurement))
        named = [*(self.evaluation.readouts or ()), *(self.analysis.robustness_readouts or ())]
        named += [score.readout for score in self.analysis.scores]
        return sorted({each for readout in named for each in measurements_of(readout)})

    def more_readings(self, run: Run) -> Readings | None:
        """What a main run is read for, besides the probe on clean images."""
        if run.seed not in self.seeds or run.condition in self.commands:
            return None
        condition = self.condition(run.condition)
        measurements = [each for each in self.measurements if not why_unmeasured(each, condition)]
        if not (measurements or self.test_sets or self.evaluation.grid):
            return None
        grid = (self.evaluation.grid or Grid()).plain() | {"epochs": self.kept_epochs(run.condition) or None}
        values = {"measurements": measurements, "test_sets": sorted(self.test_sets or ()), "grid": grid}
        values["output"] = (
            "probabilities" if "cross_entropy" in (condition.readout, condition.loss) else "logits"
        )
        return Readings.model_validate(
            values | {"seed": run.seed, "variance_noise": self.evaluation.variance_noise}
        )

    @property
    def readings(self) -> dict[str, list[dict[str, Any]]]:
        """Each time that a condition's networks are read, if the study has test sets or a grid."""
        found = {}
        for name in self.network_conditions if self.test_sets or self.evaluation.grid else ():
            run = self.main_runs(name)[0]
            more, probe = self.more_readings(run), self._main_probe(run).dynamics
            assert more
            last = self.run_settings(name, run.seed).training.epochs
            found[name] = [
                {"reading": each.name(probe)} | each._asdict() | {"epoch": each.epoch or last}
                for each in more.occasions(probe)
            ]
        return found

    @property
    def with_histories(self) -> set[str]:
        """The conditions whose training some hypothesis is about."""
        contrasts = [claim.contrast for claim in self.analysis.claims]
        return {name for each in contrasts if each.is_about_training for name in each.conditions}

    @property
    def run_count(self) -> int:
        sweep = self.calibration
        return super().run_count + (len(sweep.alphas) * len(sweep.seeds) if sweep else 0)

    @property
    def scores(self) -> list[dict[str, Any]]:
        """What the hypotheses need in the summary."""
        return [score._asdict() for score in self.analysis.scores]

    @property
    def clamps(self) -> dict[str, str]:
        return {name: condition.movement_clamp for name, condition in self.conditions.items()}

    @property
    def unresolved_layers(self) -> dict[str, int]:
        """How many of the lowest layers move by less than the solver resolves, in the papers' bPC."""
        found = {}
        for name, condition in self.network_conditions.items():
            network, takes_means = self.network_of(name), condition.reduction == "mean"
            is_bpc = takes_means and condition.alpha_disc and not condition.reconstruct_image
            if isinstance(network, Papers) and is_bpc and not condition.probe_noise:
                found[name] = len(network.channels) - 1
        return found

    def calibration_runs(self) -> list[Run]:
        sweep = self.calibration
        return [
            Run(f"calibration/alpha-{alpha}/seed-{seed}", self.calibrated[0], seed, alpha)
            for alpha in (sweep.alphas if sweep else ())
            for seed in (sweep.seeds if sweep else ())
        ]

    def runs(self) -> list[Run]:
        return self.main_runs() + self.calibration_runs()

    def _alpha(self, name: str, alpha: float | None) -> float | None:
        """Without `alpha`, the calibrated condition has the preferred value."""
        if alpha is None and self.calibration and name in self.calibrated:
            return self.calibration.preferred
        return alpha

    def _main_probe(self, run: Run) -> ProbeSettings:
        images = self.evaluation.images if run.seed in self.seeds else self.evaluation.registered_images
        return self.probe_settings(run.condition, images, run.alpha, run.seed)

    def probes(self, run: Run) -> list[ProbeSettings]:
        main, more = self._main_probe(run), self.more_readings(run)
        return [more.probe_at(each, main) for each in more.passes(main.dynamics)] if more else [main]

    def run(self, name: str) -> Run:
        return next((run for run in self.calibration_runs() if run.name == name), None) or super().run(name)

    def _with_selected_alpha(self, run: Run, folders: tuple[Folder, ...]) -> Run:
        """While the selection is absent, the run's own α stands in, so that it does not seem stale."""
        if run.alpha is not None or run.condition not in self.calibrated:
            return run
        for folder in folders:
            with suppress(FileNotFoundError, InputError, KeyError, TypeError, ValueError):
                if 0 < (alpha := float(read_json(folder / SELECTION)["alpha_gen"])) < float("inf"):
                    return run._replace(alpha=alpha)
            if receipt := read_receipt(folder / receipt_name(run.file("checkpoint.safetensors"))):
                return run._replace(alpha=receipt["settings"].get("dynamics", {}).get("alpha_gen"))
        return run

    def training_settings(self, run: Run, *folders: Folder) -> dict[str, Any]:
        return super().training_settings(self._with_selected_alpha(run, folders))

    def evaluation_settings(self, run: Run, *folders: Folder) -> dict[str, Any]:
        more, main = self.more_readings(run), self._main_probe(self._with_selected_alpha(run, folders))
        return main.plain() | ({"more": more.plain()} if more else {})

    def command_settings(self, run: Run) -> dict[str, Any]:
        command = self.commands[run.condition].plain(include={"command", "files"})
        return command | {"seed": run.seed, "images": self.evaluation.images}

    def before_training(self, run: Run, trained_alike: Mapping[str, str]) -> list[str]:
        if run.alpha is None and run.condition in self.calibrated:
            return [SELECTION]
        return super().before_training(run, trained_alike)

    def decisions(self) -> list[str]:
        return [SELECTION] if self.calibration else []

    @property
    def readout_settings(self) -> dict[str, Any]:
        return self.evaluation.plain(include={"scored_images", "rounded"}, exclude_defaults=True)

    def run_files(self, run: Run, *folders: Folder) -> dict[str, dict[str, Any]]:
        if run.condition in self.commands:
            files = {"evaluation.parquet": self.command_settings(run)}
        else:
            files = {
                "checkpoint.safetensors": self.training_settings(run, *folders),
                "evaluation.parquet": self.evaluation_settings(run, *folders),
            }
        files["readouts.parquet"] = self.readout_settings
        if run.alpha is None:
            files["movement.parquet"] = {"images": self.evaluation.registered_images}
        return {run.file(name): settings for name, settings in files.items()}

    def fixed_settings(self) -> dict[str, Any]:
        fixed = self.label() | {"title": self.title, "analysis": self.analysis.plain(), "clamps": self.clamps}
        fixed |= {"images": self.evaluation.registered_images, "evaluated_images": self.evaluation.scored}
        fixed |= {"scores": self.scores, "tested_images": self.evaluation.tested}
        fixed |= {"descriptions": self.descriptions, "readings": self.readings}
        if self.calibration:
            fixed |= self.calibration.plain(include={"accuracy_tolerance", "preferred"})
        return fixed | (self.temperature.plain() if self.temperature else {})

    def summaries(self) -> dict[str, list[Run]]:
        return {SUMMARY: self.main_runs()} | ({SWEEP: self.calibration_runs()} if self.calibration else {})

    def verdict_files(self) -> list[str]:
        return [f"reports/{name}.json" for name in self.analysis.order]

    def verdict_lines(self, folder: Folder) -> Iterator[tuple[str, str]]:
        from pcprobe.analysis.hypotheses import verdict_line

        for name in self.analysis.order:
            if (path := folder / f"reports/{name}.json").exists():
                yield name.upper(), verdict_line(read_json(path))

    def condition_order(self) -> list[str]:
        """References first, then the condition that the ablation matches: the paper's order."""
        references = {hypothesis.reference for hypothesis in self.analysis.hypotheses.values()}
        match = self.temperature.match if self.temperature else None
        return sorted(self.conditions, key=lambda name: (name not in references, name != match, name))

    @property
    def paper(self) -> dict[str, Any]:
        return published(Path(__file__).with_name("published.yaml"))

    @property
    def has_papers_design(self) -> bool:
        """Whether it asks what the paper asks, so that the paper's figures can be shown beside its own."""
        changed = departures(self.plan(), "cifar10")
        return bool(self.calibration) and changed.isdisjoint(("conditions", "analysis", "temperature"))

    @property
    def has_papers_protocol(self) -> bool:
        """Whether it is the paper's in all but its seeds, so that those figures can be judged."""
        return departures(self.plan(), "cifar10") <= {"seeds"} and len(self.seeds) >= self.paper["seeds"]
