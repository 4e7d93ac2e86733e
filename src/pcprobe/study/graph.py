"""The jobs of a probe study, from the data to the hypothesis tests. Each gets only its own settings."""

from contextlib import suppress
from typing import NamedTuple

from pcprobe.artefacts.files import read_json
from pcprobe.artefacts.job import Folder, Job
from pcprobe.errors import InputError
from pcprobe.study.model import Study
from pcprobe.study.standing import standing

DATA = "results/data.safetensors"
SWEEP = "results/calibration.parquet"
SELECTION = "results/selection.json"
SUMMARY = "results/summary.parquet"
TEMPERATURE = "results/temperature.parquet"


class Run(NamedTuple):
    name: str
    condition: str
    seed: int
    alpha: float | None = None

    def file(self, name: str) -> str:
        return f"results/{self.name}/{name}"


def main_runs(study: Study, *conditions: str) -> list[Run]:
    """Conditions are in alphabetical order, so that their order in a study file changes nothing."""
    names = sorted(set(conditions) or study.conditions)
    return [Run(f"runs/{name}/seed-{seed}", name, seed) for name in names for seed in study.seeds]


def calibration_runs(study: Study) -> list[Run]:
    sweep = study.calibration
    return [
        Run(f"calibration/alpha-{alpha}/seed-{seed}", study.calibrated[0], seed, alpha)
        for alpha in (sweep.alphas if sweep else ())
        for seed in (sweep.seeds if sweep else ())
    ]


def per_run(runs: list[Run], table: str) -> dict[str, str]:
    """Inputs named `<run>/<table>`."""
    return {f"{run.name}/{table}": run.file(f"{table}.parquet") for run in runs}


def listed(study: Study, runs: list[Run]) -> dict:
    """The settings of a node that reads runs on the registered images."""
    return {"runs": [run._asdict() for run in runs], "images": study.evaluation.registered_images}


def _run_jobs(study: Study, run: Run, images: int, after: tuple[str, ...] = ()) -> list[Job]:
    checkpoint, evaluation = run.file("checkpoint.safetensors"), run.file("evaluation.parquet")
    options = study.compute
    return [
        Job(
            "train",
            {"checkpoint": checkpoint, "history": run.file("history.parquet")},
            {"data": DATA},
            study.run_settings(run.condition, run.seed, run.alpha).plain(),
            options,
            after,
            run.name,
            replay="never",
            withheld=("checkpoint",),
        ),
        Job(
            "evaluate",
            {"evaluation": evaluation},
            {"checkpoint": checkpoint, "data": DATA},
            study.probe_settings(run.condition, images, run.alpha).plain(),
            options,
            run=run.name,
            replay="deep",
            withheld=("evaluation",),
        ),
        Job("read_out", {"readouts": run.file("readouts.parquet")}, {"evaluation": evaluation}, run=run.name),
    ]


def _calibration(study: Study) -> list[Job]:
    if not study.calibration:
        return []
    runs, rule = calibration_runs(study), study.calibration.plain(include={"accuracy_tolerance", "preferred"})
    return [
        *(job for run in runs for job in _run_jobs(study, run, study.evaluation.registered_images)),
        Job("summarise_sweep", {"sweep": SWEEP}, per_run(runs, "readouts"), listed(study, runs)),
        Job("select_alpha", {"selection": SELECTION}, {"sweep": SWEEP}, rule),
    ]


def _selected_alpha(study: Study, folder: Folder) -> float | None:
    """Whether it can be trusted is for `Freshness` to say, through `after`.

    While the selection is absent, the α of a finished run stands in, so that such runs do not seem stale.
    """
    with suppress(FileNotFoundError, InputError, KeyError, TypeError, ValueError):
        if 0 < (alpha := float(read_json(folder / SELECTION)["alpha_gen"])) < float("inf"):
            return alpha
    for run in main_runs(study):
        if run.condition in study.calibrated and (receipt := folder.receipt(_run_jobs(study, run, 1)[0])):
            return receipt["settings"].get("dynamics", {}).get("alpha_gen")
    return None


def _main(study: Study, folder: Folder) -> list[Job]:
    found, alpha = [], _selected_alpha(study, folder)
    for run in main_runs(study):
        if run.condition in study.calibrated:
            found += _run_jobs(study, run._replace(alpha=alpha), study.evaluation.images, (SELECTION,))
        else:
            found += _run_jobs(study, run, study.evaluation.images)
        found.append(
            Job(
                "measure_movement",
                {"movement": run.file("movement.parquet")},
                {"evaluation": run.file("evaluation.parquet")},
                {"images": study.evaluation.registered_images},
                run=run.name,
            )
        )
    return found


def jobs(study: Study, folder: Folder) -> list[Job]:
    options = {"data_dir": str(study.data_dir), "test_images": study.evaluation.images}
    data = Job("data", {"data": DATA}, {}, study.data.plain(), options, replay="never", withheld=("data",))
    found, runs = [data, *_calibration(study), *_main(study, folder)], main_runs(study)
    inputs = per_run(runs, "readouts") | per_run(runs, "movement")
    found.append(
        Job("summarise", {"summary": SUMMARY}, inputs, listed(study, runs) | {"clamps": study.clamps})
    )
    if ablation := study.temperature:
        runs = main_runs(study, ablation.condition, ablation.match)
        settings = listed(study, runs) | ablation.plain()
        found.append(Job("ablate_temperature", {"table": TEMPERATURE}, per_run(runs, "readouts"), settings))
    context = study.label() | standing(study, found, folder)
    for name in study.analysis.order:
        settings = {"hypothesis": name, "analysis": study.analysis.plain(), "context": context}
        found.append(
            Job("test_hypothesis", {"report": f"reports/{name}.json"}, {"summary": SUMMARY}, settings)
        )
    from pcprobe.study.report_graph import report_jobs  # It imports this module.

    return found + report_jobs(study, context)
