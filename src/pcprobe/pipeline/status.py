"""Where each run stands, and how long the rest will take."""

from statistics import fmean
from typing import Any

from filelock import FileLock, Timeout

from pcprobe.files import digest
from pcprobe.pipeline.code import code_hash
from pcprobe.pipeline.freshness import Freshness
from pcprobe.pipeline.job import Job
from pcprobe.pipeline.resume import furthest
from pcprobe.pipeline.runner import work_tag


def _is_training(job: Job, state: Freshness) -> bool:
    lock = (state.folder / job.name).with_name(".lock")
    try:
        if lock.exists():
            with FileLock(lock, timeout=0):
                pass
    except Timeout:
        return True
    return False


def _row(run: str, state: Freshness) -> dict[str, Any]:
    """`seconds` is what the whole run takes, if known, and `share` how much of it is still to do."""
    job, members = state.training[run], state.runs[run]
    row: dict[str, Any] = {"run": run, "state": "done", "detail": "", "share": 0.0, "seconds": None}
    if not (problem := state.own_problem(job)):
        receipts = [state.receipt(each) or {} for each in members]
        row["seconds"] = sum(receipt.get("seconds", 0) for receipt in receipts)
        if later := next(filter(None, map(state.cause, members)), None):
            return row | {"state": "trained", "detail": str(later)}
        return row | {
            "detail": "imported" if state.sealed(run) else f"{receipts[0]['facts']['solver']} solver"
        }
    missing = problem.kind == "missing"
    row |= {
        "state": "missing" if missing else "stale",
        "detail": "" if missing else str(problem),
        "share": 1.0,
    }
    tag = work_tag(job.settings, state.input_hashes(job), code_hash("train"))
    if header := furthest((state.folder / job.name).parent, tag):
        step, total = header["position"]["step"], header["total"]
        row |= {"state": "interrupted", "detail": f"saved at step {step:,} of {total:,}"}
        row |= {"share": 1 - step / total, "seconds": header["seconds"] * total / step if step else None}
    return row


def status(state: Freshness) -> dict[str, Any]:
    """`seconds_left` is for one job at a time, going by the runs so far; None before any has been timed."""
    rows = [_row(run, state) for run in state.training]
    for row in rows:
        if _is_training(state.training[row["run"]], state):
            row["state"] = "running"
    alike = {run: digest(job.settings | {"seed": None}) for run, job in state.training.items()}
    timed: dict[str | None, list[float]] = {}
    for row in rows:
        if seconds := row.pop("seconds"):
            for key in (alike[row["run"]], None):
                timed.setdefault(key, []).append(seconds)
    typical = {key: fmean(values) for key, values in timed.items()}
    shares = {row["run"]: row.pop("share") for row in rows}
    left = sum(share * typical.get(alike[run], typical.get(None, 0)) for run, share in shares.items())
    others = [state.problem(job) for job in state.jobs if not job.run and job.shared]
    return {
        "runs": rows,
        "other_jobs": {"done": others.count(None), "to_do": [str(problem) for problem in others if problem]},
        "seconds_left": left if typical or not any(shares.values()) else None,
    }
