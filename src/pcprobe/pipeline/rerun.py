"""Train a run again, on the record."""

from collections.abc import Callable
from contextlib import suppress

import pandas as pd

from pcprobe.errors import InputError
from pcprobe.files import copy_atomically, locked
from pcprobe.pipeline import superseded
from pcprobe.pipeline.code import code_hash
from pcprobe.pipeline.freshness import Freshness
from pcprobe.pipeline.job import Folder
from pcprobe.pipeline.ledger import Entry
from pcprobe.studies.networks.study import DATA, SUMMARY, NetworkStudy, Run
from pcprobe.studies.probe.graph import SELECTION


def chosen_runs(study: NetworkStudy, seed: int, condition: str | None) -> list[Run]:
    if condition:
        study.condition(condition)
    planned = [run for run in study.runs() if condition in (None, run.condition)]
    if runs := [run for run in planned if run.seed == seed]:
        return runs
    seeds = ", ".join(map(str, sorted({run.seed for run in planned})))
    raise InputError(f"seed {seed} is not among those of {condition or 'study ' + study.name}: {seeds}")


def _set_analysis_aside(state: Freshness, name: str) -> Folder:
    folder, shelf = state.folder, state.folder.results / superseded.NAME / "analysis" / name
    before = Folder(shelf / "results", shelf / "reports")
    derived = [job for job in state.jobs if not job.run and job.shared and not shelf.exists()]
    for file in (file for job in derived for file in (*job.shared, job.receipt)):
        if (folder / file).exists():
            copy_atomically(folder / file, before / file)
    return before


def _request(study: NetworkStudy, folder: Folder, names: list[str], reason: str) -> Folder:
    """Record the request, and that the other runs stand although the code may have changed.

    Returns a copy of the present analysis.
    """
    state, code = Freshness(study.jobs(folder), folder), code_hash("train")
    ledger, others = state.ledger, {name: job for name, job in state.training.items() if name not in names}
    events: list[Entry] = [
        {"event": "requested", "run": n, "reason": reason} for n in names if not ledger.request(n)
    ]
    for name, job in others.items():
        if not (receipt := state.receipt(job)) or not (problem := state.mismatch(job, receipt)):
            continue
        if problem.kind != "code":
            raise InputError(
                f"other runs are stale too, and not because of the training code ({problem}). "
                "Give the --config that they were made with, or run Snakemake to retrain them all"
            )
        kept = {"checkpoint": receipt["outputs"]["checkpoint"], "code": receipt["code"]}
        events.append({"event": "kept", "run": name, **kept, "under_code": code, "reason": reason})
    ledger.append(*events)
    for job in others.values():
        if state.own_problem(job):  # An interrupted Snakemake may have set it aside already.
            superseded.restore(job, state)
    # Named after the request, so that a rerun that is interrupted and repeated keeps its first copy.
    return _set_analysis_aside(state, (ledger.request(names[0]) or {})["hash"][:12])


def rerun(
    study: NetworkStudy, folder: Folder, runs: list[Run], reason: str, build: Callable[[list[str]], None]
) -> str:
    """`build` makes the given files, or all. It is called in stages, so that it trains no other run."""

    def untrained() -> list[str]:
        now = Freshness(study.jobs(folder), folder)
        return [name for name, job in now.training.items() if now.own_problem(job)]

    state, names = Freshness(study.jobs(folder), folder), [run.name for run in runs]
    if not reason.strip():
        raise InputError("--reason must say why the run is repeated")
    for name in names:
        if not state.ledger.result(name) and not state.receipt(state.training[name]):
            raise InputError(f"{name} has not been trained yet, so there is nothing to rerun")
    if (problem := state.problem(state.maker[DATA])) and problem.kind != "settings":
        build([str(folder / DATA)])
    elif problem:
        raise InputError(f"other runs are stale too ({problem}). Give the --config that they were made with")
    with locked(folder.results, f"study {study.name}"):
        before = _request(study, folder, names, reason)
    sweep_is_whole = not any(name.startswith("calibration/") for name in set(untrained()) - set(names))
    selection = [SELECTION] if SELECTION in state.maker and sweep_is_whole else []
    build([str(folder / name) for name in (*selection, *(job.name for n in names for job in state.runs[n]))])
    if waiting := untrained():
        return (
            f"The analysis was not rebuilt, because {len(waiting)} other runs are unfinished or now stale. "
            "`pcprobe status` says why, and Snakemake trains them."
        )
    build([])
    columns = {"before": _outcomes(study, before, runs), "after": _outcomes(study, folder, runs)}
    return pd.DataFrame(columns).fillna("not built").to_string()


def _outcomes(study: NetworkStudy, folder: Folder, runs: list[Run]) -> dict[str, str]:
    """Whatever can be read: the earlier files may be absent or damaged."""
    found, unreadable = {}, suppress(OSError, ValueError, KeyError, TypeError)
    for run in runs:
        with unreadable:
            summary = pd.read_parquet(folder / SUMMARY)
            deltas = summary["delta"][(summary["condition"] == run.condition) & (summary["seed"] == run.seed)]
            if len(deltas):  # One for each level of noise at which the run is probed.
                found[f"Δ of {run.name}"] = " ".join(map("{:+.6f}".format, deltas)).replace(
                    "+nan", "undefined"
                )
    with unreadable:
        found.update(study.verdict_lines(folder))
    return found
