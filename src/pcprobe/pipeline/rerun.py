"""Make a run again, on the record."""

from collections.abc import Callable
from contextlib import suppress

import pandas as pd

from pcprobe.errors import InputError
from pcprobe.files import locked
from pcprobe.pipeline import ledger, store, superseded
from pcprobe.pipeline.code import node_named
from pcprobe.pipeline.freshness import WRONG, Freshness
from pcprobe.pipeline.job import DATA, Folder, work_for
from pcprobe.pipeline.ledger import Entry
from pcprobe.pipeline.receipts import result_hash
from pcprobe.pipeline.status import work_left
from pcprobe.pipeline.study import BaseStudy, Run
from pcprobe.pipeline.upkeep import keep_results


def chosen_runs(study: BaseStudy, seed: int, condition: str | None) -> list[Run]:
    conditions = sorted({run.condition for run in study.runs()})
    if condition and condition not in conditions:
        raise InputError(f"there is no condition {condition}; study {study.name} has {', '.join(conditions)}")
    planned = [run for run in study.runs() if condition in (None, run.condition)]
    if runs := [run for run in planned if run.seed == seed]:
        return runs
    seeds = ", ".join(map(str, sorted({run.seed for run in planned})))
    raise InputError(f"seed {seed} is not among those of {condition or 'study ' + study.name}: {seeds}")


def _events(state: Freshness, names: list[str], reason: str) -> list[Entry]:
    """The request, and that the other runs stand although the fix would change them."""
    request = {"event": "requested", "reason": reason, "call": superseded.new_call()}
    events: list[Entry] = [request | {"run": name} for name in names if not state.ledger.request(name)]
    shared = [state.maker[name] for name in state.study.shared_files() if name in state.maker]
    others = filter(None, (state.first_job(run) for run in state.planned if run not in names))
    for job in (*shared, *others):
        problem = state.own_problem(job)
        if not problem or problem.kind not in WRONG or problem.kind == "requested":
            continue
        if problem.kind != "code" or not job.run:
            raise InputError(
                f"other runs are stale too, and not because of the training code ({problem}). "
                "Give the --config that they were made with, or run Snakemake to retrain them all"
            )
        receipt = state.receipt(job) or {}
        kept = {"event": "kept", "run": job.run, "checkpoint": result_hash(receipt), "code": receipt["code"]}
        events.append(kept | {"nodes": [job.node], "under": state.checks.evidence(job), "reason": reason})
    return events


def rerun(
    study: BaseStudy, folder: Folder, runs: list[Run], reason: str, build: Callable[[list[str]], None]
) -> str:
    """`build` makes the given files, or all. It is called in stages, so that it trains no other run."""

    def untrained() -> list[str]:
        now = Freshness(study, folder)
        return [name for name in now.planned if work_left(name, now)]

    names = [run.name for run in runs]
    if not reason.strip():
        raise InputError("--reason must say why the run is repeated")
    with locked(folder.results, f"study {study.name}"):
        keep_results(folder)
        state = Freshness(study, folder)
        for name in names:
            if not state.ledger.result(name) and not state.first_job(name):
                raise InputError(f"{name} has not been trained yet, so there is nothing to rerun")
        if (data := study.shared_files().get(DATA)) and not (folder / DATA).exists():
            node_named(data.node).require_source(work_for(data, folder))
        ledger.append(folder, *_events(state, names, reason))
    # The store has the latest tables even if a rerun that was interrupted has set them aside.
    latest = Folder(store.latest_table(folder, "results"), store.latest_table(folder, "reports"))
    before = _outcomes(study, latest, runs)
    build([str(folder / file) for name in names for file in state.planned[name]])
    if (decisions := study.decisions()) and not untrained():
        build([str(folder / name) for name in decisions])
    if waiting := untrained():
        return (
            f"The analysis was not rebuilt, because {len(waiting)} other runs are unfinished or now stale. "
            "`pcprobe status` says why, and Snakemake trains them."
        )
    build([])
    return (
        pd.DataFrame({"before": before, "after": _outcomes(study, folder, runs)})
        .fillna("not built")
        .to_string()
    )


def _outcomes(study: BaseStudy, folder: Folder, runs: list[Run]) -> dict[str, str]:
    """Whatever can be read: the earlier files may be absent."""
    found: dict[str, str] = {}
    for run in runs:
        with suppress(FileNotFoundError):
            found.update(study.score_lines(folder, run))
    with suppress(FileNotFoundError):
        found.update(study.verdict_lines(folder))
    return found
