"""The audit's checklist. It goes by the plan and the receipts, so a bundle describes itself."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from pcprobe.errors import InputError
from pcprobe.files import file_digest, read_json
from pcprobe.pipeline.bundle import Bundle
from pcprobe.pipeline.code import is_costly, node_modules, node_named
from pcprobe.pipeline.formats import embedded, encode
from pcprobe.pipeline.freshness import Freshness
from pcprobe.pipeline.job import IMAGES, Folder, Job, run_of, work_for
from pcprobe.pipeline.numbers import ABSENT, CLOSE, compare
from pcprobe.pipeline.registration import amendments, plan_changes, read_registration
from pcprobe.pipeline.review import REVIEW_KEYS, review, review_settings
from pcprobe.pipeline.store import NUMERIC
from pcprobe.pipeline.study import BaseStudy
from pcprobe.progress import Progress

LIMITS = (
    "Hashes show that these files agree with each other and with the plan. They cannot show when the plan\n"
    "was frozen, that no other runs were made and discarded, or that the tables came from real training:\n"
    "whoever holds the folder can rebuild all of it, ledger included."
)
SELECTION_NODES = ("summarise_sweep", "select_alpha")
DEEP_TOLERANCE = 1e-4
"""Relative. Networks in float32 differ between machines in more than their last bits."""


@dataclass
class Check:
    name: str
    claim: str
    failures: list[dict[str, str]] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def fail(self, file: object, cause: str) -> None:
        if (failure := {"file": str(file), "cause": cause}) not in self.failures[-20:]:
            self.failures.append(failure)


def _plan(study: BaseStudy, folder: Folder) -> Check:
    check = Check("plan", "the study follows its registered plan")
    registration = read_registration(folder.registration)
    for change in plan_changes(study.name, study.plan(), registration):
        check.fail(folder.registration, change)
    if registration:
        check.notes.append(f"plan {registration['sha256']}, registered {registration['time']}")
    check.notes += [f"an earlier plan was amended: {reason}" for reason in amendments(registration)]
    return check


def _runs(state: Freshness) -> Check:
    check = Check("runs", f"all {len(state.planned)} planned runs are there, and no other")
    results = state.folder.results
    for run, files in state.planned.items():
        if any(name not in state.maker and state.without_receipt(name).kind == "missing" for name in files):
            check.fail(results / run, "this planned run is missing or unfinished")
    paths = (path for pattern in ("*/*/seed-*/[!.]*.*", "*/replicate-*") for path in results.glob(pattern))
    found = {run_of(f"results/{path.relative_to(results).as_posix()}") for path in paths}
    for run in sorted(filter(None, found - state.planned.keys())):
        check.fail(results / run, "an extra run, which is not in the plan")
    return check


def _ledger(state: Freshness, history: dict[str, Any]) -> Check:
    check = Check("ledger", "the ledger is unbroken and records every run")
    for run in history["unrecorded"]:
        check.fail(state.ledger.path, f"it does not record the present result of {run}")
    for rerun in history["reruns"]:
        effect = "its weights changed" if rerun["weights_changed"] else "the weights are the same"
        where = f" ({rerun['machine']})" if "machine" in rerun else ""
        check.notes.append(f"{rerun['run']} was rerun, and {effect}: {rerun['reason']}{where}")
    for node, count in history["mixed_code"].items():
        check.notes.append(f"mixed versions: the runs come from {count} versions of the code of {node}")
    for change in history["changed"]:
        check.notes.append(f"{change['file']} changed after a verdict existed: {change['what']}")
    if len(history["environments"]) > 1:
        check.notes.append(f"the runs were trained on: {'; '.join(history['environments'])}")
    counted = {
        "imported": "were imported",
        "unchecked": "stand although the code that last built the study was not shown to reproduce them",
        "before_registration": "were trained before this plan was frozen",
    }
    check.notes += [f"{len(history[key])} runs {what}" for key, what in counted.items() if history[key]]
    if outside := history["outside_plan"]:
        check.notes.append(f"also trained, outside the present plan: {', '.join(outside)}")
    return check


def _hashes(state: Freshness) -> Check:
    check, folder = Check("hashes", "every file has its receipt, and the hashes chain"), state.folder
    older = set()
    for job in state.jobs:
        receipt, problem = state.receipt(job) or {}, state.own_problem(job)
        if problem and problem.kind != "reworded":
            check.fail(problem.file, problem.cause)
            continue
        if receipt["code"] != state.checks.code:
            older.add(job.node)
        for path in (folder / name for name in job.outputs.values() if name not in IMAGES):
            stamp = (path.exists() and embedded(path)) or {}
            if any(receipt.get("as_stored", receipt).get(key) != value for key, value in stamp.items()):
                check.fail(path, f"the provenance inside it is not that in {folder / job.receipt}")
    final = state.study.final_files()
    expected = [name for files in state.planned.values() for name in files] + final
    absent = {name: state.without_receipt(name) for name in expected if name not in state.maker}
    for problem in absent.values():
        if problem.kind == "damaged":
            check.fail(problem.file, problem.cause)
    if unbuilt := [absent[name].file for name in final if name in absent and absent[name].kind == "missing"]:
        check.notes.append(f"not built, so not checked: {', '.join(unbuilt)}")
    if older:
        check.notes.append(f"made by another version of the code than this one: {', '.join(sorted(older))}")
    return check


def _derive(check: Check, state: Freshness, job: Job, tolerance: float) -> Iterator[str]:
    """Build the job's outputs again in memory. Yields what could be checked by its hash only."""
    is_same_code = (state.receipt(job) or {})["code"] == state.checks.code
    options = job.options | {"threads": 1, "device": "cpu"}
    work = work_for(replace(job, settings=state.as_stored(job), options=options), state.folder)
    payloads = node_named(job.node).build(work)
    for key, name in job.outputs.items():
        path = state.folder / name
        if key not in payloads or path.suffix in (".png", ".pdf", ".svg"):
            continue
        try:
            derived = encode(payloads[key], path.suffix, {})
            found = compare(path.read_bytes(), derived, path.suffix, tolerance=tolerance)
        except (OSError, ValueError, TypeError):
            check.fail(path, "it cannot be read")
            continue
        if found and (found[0].is_number or is_same_code):
            check.fail(path, f"{found[0].where} is {found[0].old}, and its inputs give {found[0].new}")
        lost = (each.where for each in found if each.new is ABSENT and each.where not in REVIEW_KEYS)
        yield from (f"{where} of {path}" for where in lost)


def _replayed(check: Check, state: Freshness, jobs: list[Job], tolerance: float = CLOSE) -> Check:
    """A job is replayed even if its output fails its hash, so as to say which number is wrong."""
    folder, done, report = state.folder, 0, Progress(f"audit ({check.name})", "jobs")
    for job in jobs:
        lost = (
            n for n in job.inputs.values() if (file_digest(folder / n) or "absent") != state.recorded_hash(n)
        )
        if name := next(lost, None):
            check.fail(folder / job.name, f"cannot be derived again without an intact {folder / name}")
            continue
        done += 1
        report(done, len(jobs))
        try:
            for what in _derive(check, state, job, tolerance):
                check.notes.append(f"this version does not derive {what}, so it is checked by hash only")
        except (ValueError, KeyError, TypeError, IndexError) as error:
            check.fail(folder / job.name, f"cannot be derived again as its receipt says: {error!r}")
    check.notes.append(f"{done} jobs were run again")
    return check


def _to_replay(state: Freshness) -> Iterator[Job]:
    """Not what an imported run was made from, which is withheld, nor text that other code worded."""
    for job in state.jobs:
        suffixes = {Path(name).suffix for name in job.outputs.values()}
        is_same_code = (state.receipt(job) or {})["code"] == state.checks.code
        is_readable = bool(suffixes & set(NUMERIC)) or (is_same_code and ".md" in suffixes)
        if is_readable and job.name not in IMAGES and not (job.run and state.is_imported(job.run)):
            yield job


def _reports(check: Check, state: Freshness, present: dict[str, Any]) -> None:
    """No report may claim a cleaner record than the ledger's, and no copy may differ from its source."""
    for name in state.study.verdict_files():
        path, copy = state.folder / name, state.folder.reports.parent / Path(name).name
        try:
            report = read_json(path) if path.exists() else None
            if report and present["deviations"] and (not report["deviations"] or report.get("confirmatory")):
                check.fail(path, f"it does not report that {present['deviations'][0]}")
            if report and len(report.get("history", {}).get("reruns", ())) < len(
                present["history"]["reruns"]
            ):
                check.fail(path, "it does not report every rerun that the ledger has")
            path = copy
            is_other = (
                not state.folder.bundle
                and copy.exists()
                and file_digest(copy) != file_digest(state.folder / name)
            )
            if is_other and read_json(copy)["study"] == state.study.name:
                check.fail(copy, f"edited or out of date: it is not a copy of {state.folder / name}")
        except (InputError, KeyError, TypeError):
            check.fail(path, "it cannot be read")


def manifest_check(bundle: Bundle) -> Check:
    check = Check("manifest", "the bundle has the files that its manifest lists, and no other results")
    for path, cause in bundle.faults:
        check.fail(path, cause)
    return check


def checklist(study: BaseStudy, folder: Folder, deep: bool) -> list[Check]:
    state, present = Freshness(study, folder), review(folder, **review_settings(study))
    checks = [_plan(study, folder), _runs(state), _ledger(state, present["history"]), _hashes(state)]
    numbers = Check("numbers", "every reported number follows from the per-image tables")
    jobs = []
    for job in _to_replay(state):
        if job.node in node_modules():
            jobs.append(job)
        else:
            numbers.fail(folder / job.name, f"this version has no node {job.node} to derive it again")
    cheap = [job for job in jobs if not is_costly(job.node)]
    if selection := [job for job in cheap if job.node in SELECTION_NODES]:
        checks.append(_replayed(Check("selection", "α follows from the calibration sweep"), state, selection))
    if not any(job.name.startswith("reports/") for job in state.jobs):
        numbers.fail(folder.reports, "no report has been built")
    checks.append(_replayed(numbers, state, [job for job in cheap if job not in selection]))
    _reports(numbers, state, present)
    if deep:
        slow = [job for job in jobs if job not in cheap and job.node not in ("train", "run_command")]
        claim = "the per-image tables follow from the checkpoints"
        checks.append(_replayed(Check("deep", claim), state, slow, DEEP_TOLERANCE))
    return checks
