"""Ask for a run to be trained again, on the record."""

from typing import Any

import pandas as pd

from pcprobe.artefacts import superseded
from pcprobe.artefacts.code import code_hash
from pcprobe.artefacts.files import locked, read_json
from pcprobe.artefacts.freshness import Freshness
from pcprobe.artefacts.job import Folder
from pcprobe.errors import InputError
from pcprobe.study.graph import SUMMARY, Run, calibration_runs, main_runs
from pcprobe.study.model import Study


def chosen_runs(study: Study, seed: int, condition: str | None) -> list[Run]:
    if condition:
        study.condition(condition)
    planned = [
        run for run in main_runs(study) + calibration_runs(study) if condition in (None, run.condition)
    ]
    if runs := [run for run in planned if run.seed == seed]:
        return runs
    seeds = ", ".join(map(str, sorted({run.seed for run in planned})))
    raise InputError(f"seed {seed} is not among those of {condition or 'study ' + study.name}: {seeds}")


def request(study: Study, folder: Folder, runs: list[Run], reason: str) -> tuple[Folder, list[str]]:
    """Record the request, and that the other runs stand although the code may have changed.

    Returns a copy of the present analysis, and the files to build: all of them (an empty list), or only
    these runs' if others are unfinished, which a rerun must not start training.
    """
    if not reason.strip():
        raise InputError("--reason must say why the run is repeated")
    with locked(folder.results, f"study {study.name}"):
        state, names, code = (
            Freshness(study.jobs(folder), folder),
            [run.name for run in runs],
            code_hash("train"),
        )
        ledger, events, unfinished = state.ledger, [], False
        for name in names:
            if not ledger.result(name) and not state.receipt(state.training[name]):
                raise InputError(f"{name} has not been trained yet, so there is nothing to rerun")
            if not ledger.request(name):
                events.append({"event": "requested", "run": name, "reason": reason})
        for name, job in state.training.items():
            if name in names or not (problem := state.own_problem(job)):
                continue
            if problem.kind == "code" and (receipt := state.receipt(job)):
                kept = {"checkpoint": receipt["outputs"]["checkpoint"], "code": receipt["code"]}
                events.append({"event": "kept", "run": name, **kept, "under_code": code, "reason": reason})
            elif problem.kind in ("settings", "inputs"):
                raise InputError(
                    f"other runs are stale too, and not because of the code ({problem}). "
                    "Give the --config that they were made with, or run Snakemake to retrain them all"
                )
            else:
                unfinished = True
        ledger.append(*events)
        # Named after the request, so that a rerun that is interrupted and repeated keeps its first copy.
        shelf = folder.results / superseded.NAME / "analysis" / (ledger.request(names[0]) or {})["hash"][:12]
        before = Folder(shelf / "results", shelf / "reports")
        if not shelf.exists():
            derived = [job for job in state.jobs if not job.run and not job.withheld]
            files = [name for job in derived for name in (*job.outputs.values(), job.receipt)]
            for top, source, target in (
                ("results", folder.results, before.results),
                ("reports", folder.reports, before.reports),
            ):
                superseded.copy_missing(
                    [folder / name for name in files if name.startswith(top)], source, target
                )
    own = [str(folder / job.name) for name in names for job in state.runs[name]]
    return before, own if unfinished else []


def _outcomes(study: Study, folder: Folder, runs: list[Run]) -> dict[str, str]:
    found = {}
    if (folder / SUMMARY).exists():
        deltas = pd.read_parquet(folder / SUMMARY).set_index(["condition", "seed"])["delta"]
        for run in runs:
            if (key := (run.condition, run.seed)) in deltas.index:
                found[f"Δ of {run.name}"] = f"{deltas[key]:+.6f}".replace("+nan", "undefined")
    for name in study.analysis.order:
        if (path := folder / f"reports/{name}.json").exists():
            report: Any = read_json(path)
            numbers = [f"{key} {report[key]:.4g}" for key in ("mean", "p") if report[key] is not None]
            found[name.upper()] = report["verdict"] + f" ({', '.join(numbers)})" * bool(numbers)
    return found


def comparison(study: Study, before: Folder, after: Folder, runs: list[Run]) -> str:
    columns = {"before": _outcomes(study, before, runs), "after": _outcomes(study, after, runs)}
    return pd.DataFrame(columns).fillna("not built").to_string()
