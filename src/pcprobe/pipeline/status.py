"""Where each run stands, and how long the rest will take."""

from statistics import fmean
from typing import Any

from filelock import FileLock, Timeout

from pcprobe.files import digest
from pcprobe.pipeline.freshness import Freshness, Problem
from pcprobe.pipeline.job import DATA, Job, is_withheld
from pcprobe.pipeline.resume import saved_states
from pcprobe.pipeline.runner import stored_result


def _is_running(run: str, state: Freshness) -> bool:
    lock = state.folder.results / run / ".lock"
    try:
        if lock.exists():
            with FileLock(lock, timeout=0):
                pass
    except Timeout:
        return True
    return False


def _first_job(run: str, state: Freshness) -> tuple[Job, dict[str, str | None]]:
    """The run's first job and its inputs' hashes. Before it has a receipt, it is taken to be a training."""
    name, settings = next(iter(state.planned[run].items()))
    job = state.first_job(run) or Job("train", {"checkpoint": name}, {"data": DATA}, settings)
    return job, {key: state.recorded_hash(each) for key, each in job.inputs.items()}


def work_left(run: str, state: Freshness) -> Problem | None:
    """Why the run must be trained, or None if it stands or can be taken from the store."""
    job, inputs = _first_job(run, state)
    problem = state.own_problem(job) if job in state.runs[run] else state.without_receipt(job.name)
    if problem and stored_result(job, inputs, state.folder, state.ledger, state.checks):
        return None
    return problem


def _row(run: str, state: Freshness) -> dict[str, Any]:
    """`seconds` is what the whole run takes, if known, and `share` how much of it is still to do."""
    row: dict[str, Any] = {"run": run, "state": "done", "detail": "", "share": 0.0, "seconds": None}
    job, inputs = _first_job(run, state)
    if not (problem := work_left(run, state)):
        row["seconds"] = sum((state.receipt(each) or {}).get("seconds", 0) for each in state.runs[run])
        if faults := state.run_faults(run):
            return row | {"state": "trained", "detail": str(faults[0])}
        solver = (state.receipt(job) or {})["facts"].get("solver")
        return row | {
            "detail": "imported" if state.is_imported(run) else f"{solver} solver" if solver else ""
        }
    row["share"] = 1.0
    row |= {"state": "missing"} if problem.kind == "missing" else {"state": "stale", "detail": str(problem)}
    if header := next(iter(saved_states(job, state.folder, inputs, state.checks).values()), None):
        step, total = header["position"]["step"], header["total"]
        row |= {"state": "interrupted", "detail": f"saved at step {step:,} of {total:,}"}
        row |= {"share": 1 - step / total, "seconds": header["seconds"] * total / step if step else None}
    return row


def _other_jobs(state: Freshness) -> dict[str, Any]:
    """Those that have run before, and the study's final reports."""
    problems = [state.problem(job) for job in state.jobs if not job.run and not is_withheld(job.name)]
    final = state.study.final_files()
    problems += [state.without_receipt(name) for name in final if name not in state.maker]
    return {"done": problems.count(None), "to_do": [str(problem) for problem in problems if problem]}


def status(state: Freshness) -> dict[str, Any]:
    """`seconds_left` is for one job at a time, going by the runs so far; None before any has been timed."""
    rows = [_row(run, state) for run in state.planned]
    for row in rows:
        if _is_running(row["run"], state):
            row["state"] = "running"
    alike = {
        run: digest(next(iter(files.values())) | {"seed": None, "replicate": None})
        for run, files in state.planned.items()
    }
    timed: dict[str | None, list[float]] = {}
    for row in rows:
        if seconds := row.pop("seconds"):
            for key in (alike[row["run"]], None):
                timed.setdefault(key, []).append(seconds)
    typical = {key: fmean(values) for key, values in timed.items()}
    shares = {row["run"]: row.pop("share") for row in rows}
    left = sum(share * typical.get(alike[run], typical.get(None, 0)) for run, share in shares.items())
    return {
        "runs": rows,
        "other_jobs": _other_jobs(state),
        "seconds_left": left if typical or not any(shares.values()) else None,
    }
