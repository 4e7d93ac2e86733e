"""What is done around a call of Snakemake, so that nothing is lost or left looking current."""

from collections.abc import Callable
from pathlib import Path

from pcprobe.files import file_digest, read_json
from pcprobe.pipeline import ledger, store, superseded
from pcprobe.pipeline.code import node_named
from pcprobe.pipeline.formats import report_origin
from pcprobe.pipeline.freshness import WRONG, Freshness
from pcprobe.pipeline.job import DATA, Folder, Job, is_withheld
from pcprobe.pipeline.ledger import Entry, Ledger, result_event
from pcprobe.pipeline.receipts import Receipt, read_receipt, recorded_jobs, result_hash
from pcprobe.pipeline.registration import registered_hash


def _is_costly(job: Job) -> bool:
    """By its files, since asking its node would import it: it begins a run, or reads a run's network."""
    return job.begins_run or (job.run is not None and DATA in job.inputs.values())


def keep_results(folder: Folder) -> None:
    """Copy into the store whatever it lacks, such as results from a bundle, before any can be deleted."""
    recorded = recorded_jobs(folder)
    for job, receipt in recorded.items():
        if _is_costly(job):
            store.keep(folder, receipt, folder / job.receipt, {k: folder / n for k, n in job.outputs.items()})
            continue
        for key, name in job.outputs.items():
            is_new = name.endswith(store.NUMERIC) and not store.latest_table(folder, name).exists()
            if is_new and file_digest(folder / name) == receipt["outputs"][key]:
                store.keep_table(folder, name, folder / name, receipt)
    if any(receipt["format"] == 1 for receipt in recorded.values()):
        _migrate(folder, {job: receipt for job, receipt in recorded.items() if receipt["format"] == 1})


def _migrate(folder: Folder, recorded: dict[Job, Receipt]) -> None:
    """Keep what format 1 wrote in `superseded/version-1/`, and complete the store and the ledger."""
    shelf = folder.results / superseded.NAME
    replaceable = [name for job in recorded if not job.run for name in (*job.outputs.values(), job.receipt)]
    for name in (*replaceable, ledger.NAME):
        if not is_withheld(name):
            superseded.copy_missing(folder / name, shelf / "version-1" / name)
    for path in shelf.glob("*/*/seed-*/*/provenance/checkpoint.json"):
        if receipt := read_receipt(path):
            outputs = {
                each.stem: each for each in path.parents[1].glob("*.*") if each.stem in receipt["outputs"]
            }
            store.keep(folder, receipt, path, outputs)
    ledger.append(folder, *unrecorded_replicates(folder, recorded))


def unrecorded_replicates(folder: Folder, recorded: dict[Job, Receipt]) -> list[Entry]:
    """Format 1 kept no ledger for the RGP. Its replicates count as made under the plan that judged them."""
    verdicts, past = folder / "reports/verdicts.json", Ledger(folder)
    runs = [
        (job.run, folder / job.name, receipt)
        for job, receipt in recorded.items()
        if job.run and job.node == "rgp_replicate" and receipt["format"] == 1 and not past.result(job.run)
    ]
    if not runs:
        return []
    plan = read_json(verdicts)["plan"]["registered_sha256"] if verdicts.exists() else registered_hash(folder)
    weights = node_named("rgp_replicate").weights_of_file
    return [
        result_event("trained", run, receipt, weights=weights(path), plan=plan, reason=None)
        for run, path, receipt in runs
        if path.exists()
    ]


def record_checks(state: Freshness) -> bool:
    """Say in the ledger which runs by other code stand, and why. Returns whether it said anything."""
    code, events, reproduced = state.checks.code, [], []
    for run, jobs in state.runs.items():
        first = state.first_job(run)
        if not first or not (receipt := state.receipt(first)) or state.own_problem(first):
            continue
        standing = [job for job in jobs if not state.own_problem(job)]
        doubted = sorted(job.node for job in standing if state.outcome(job).verdict != "same")
        kept = state.ledger.kept(run, result_hash(receipt))
        if doubted and doubted != (kept or {}).get("nodes"):
            event = {"event": "kept", "run": run, "checkpoint": result_hash(receipt), "code": receipt["code"]}
            events.append(event | {"nodes": doubted, "reason": "imported, and not reproduced by this code"})
        elif not doubted:
            checked = any(
                each["event"] == "checked" and each["code"] == code for each in state.ledger.by_run[run]
            )
            if kept or (receipt["code"] != code and not checked):
                reproduced.append(run)
    if reproduced:
        events.append({"event": "checked", "run": None, "runs": reproduced, "code": code})
    ledger.append(state.folder, *events)
    state.checks.forget_other_code()
    return bool(events)


def sweep(state: Freshness, has_rule: Callable[[str], bool], call: str) -> None:
    """Set aside each report that is no longer true of the study, and whatever its rules no longer make."""
    folder = state.folder
    for job in state.recorded:
        if job.run:
            continue
        names, now = list(job.outputs.values()), state.maker.get(job.name)
        cause = state.cause(now) if now else None
        is_wrong = any(name.startswith("reports/") for name in names) and cause and cause.kind in WRONG
        gone = names if is_wrong else [name for name in names if not has_rule(name)]
        superseded.set_aside([*gone, job.receipt] if gone == names else gone, folder, call)
    for copy in folder.reports.parent.glob("h[0-9]*.json"):
        if copy.stem[1:].isdigit() and report_origin(copy) == "workflow" and not is_copy(copy, folder):
            copy.unlink()


def is_copy(path: Path, folder: Folder) -> bool:
    """Whether `reports/h1.json`, say, is that of this study."""
    return path.exists() and file_digest(path) == file_digest(folder.reports / path.name)
