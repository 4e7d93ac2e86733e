"""The jobs of a probe study, from the data to the hypothesis tests. Each gets only its own settings."""

from contextlib import suppress

from pcprobe.errors import InputError
from pcprobe.files import read_json
from pcprobe.pipeline.job import Folder, Job
from pcprobe.pipeline.review import standing
from pcprobe.studies.networks.study import SUMMARY, Run, per_run
from pcprobe.studies.probe.study import Study

SWEEP = "results/calibration.parquet"
SELECTION = "results/selection.json"
TEMPERATURE = "results/temperature.parquet"


def listed(study: Study, runs: list[Run]) -> dict:
    """The settings of a node that reads runs on the registered images."""
    return {"runs": [run._asdict() for run in runs], "images": study.evaluation.registered_images}


def _run_jobs(study: Study, run: Run, after: tuple[str, ...] = ()) -> list[Job]:
    evaluation = study.checkpoint_job("evaluate", run, "evaluation", study.probes(run)[0].plain())
    readouts = Job("read_out", {"readouts": run.file("readouts.parquet")}, evaluation.outputs, run=run.name)
    return [study.training_job(run, after), evaluation, readouts]


def _calibration(study: Study) -> list[Job]:
    if not study.calibration:
        return []
    runs, rule = (
        study.calibration_runs(),
        study.calibration.plain(include={"accuracy_tolerance", "preferred"}),
    )
    return [
        *(job for run in runs for job in _run_jobs(study, run)),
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
    for run in study.main_runs():
        if run.condition in study.calibrated and (receipt := folder.receipt(study.training_job(run))):
            return receipt["settings"].get("dynamics", {}).get("alpha_gen")
    return None


def _main(study: Study, folder: Folder) -> list[Job]:
    found, alpha = [], _selected_alpha(study, folder)
    for run in study.main_runs():
        if run.condition in study.calibrated:
            found += _run_jobs(study, run._replace(alpha=alpha), (SELECTION,))
        else:
            found += _run_jobs(study, run)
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
    found, runs = [study.data_job(), *_calibration(study), *_main(study, folder)], study.main_runs()
    inputs = per_run(runs, "readouts") | per_run(runs, "movement")
    found.append(
        Job("summarise", {"summary": SUMMARY}, inputs, listed(study, runs) | {"clamps": study.clamps})
    )
    if ablation := study.temperature:
        runs = study.main_runs(ablation.condition, ablation.match)
        settings = listed(study, runs) | ablation.plain()
        found.append(Job("ablate_temperature", {"table": TEMPERATURE}, per_run(runs, "readouts"), settings))
    context = study.label() | standing(study, found, folder)
    for name in study.analysis.order:
        settings = {"hypothesis": name, "analysis": study.analysis.plain(), "context": context}
        found.append(
            Job("test_hypothesis", {"report": f"reports/{name}.json"}, {"summary": SUMMARY}, settings)
        )
    from pcprobe.studies.probe.report_graph import report_jobs  # It imports this module.

    return found + report_jobs(study, context)
