"""The audit's checklist."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pcprobe.errors import InputError
from pcprobe.files import file_digest, read_json
from pcprobe.pipeline.code import code_hash
from pcprobe.pipeline.formats import embedded
from pcprobe.pipeline.freshness import Freshness
from pcprobe.pipeline.job import Folder, Job
from pcprobe.pipeline.registration import amendments, plan_changes, read_registration
from pcprobe.pipeline.replay import replay
from pcprobe.pipeline.review import standing
from pcprobe.pipeline.study import BaseStudy
from pcprobe.progress import Progress

LIMITS = (
    "Hashes show that these files agree with each other and with the plan. They cannot show when the plan\n"
    "was frozen, that no other runs were made and discarded, or that the tables came from real training:\n"
    "whoever holds the folder can rebuild all of it, ledger included."
)
SELECTION_NODES = ("summarise_sweep", "select_alpha")
PROSE = (".md", ".html")


@dataclass
class Check:
    name: str
    claim: str
    failures: list[dict[str, str]] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def fail(self, file: object, cause: str) -> None:
        self.failures.append({"file": str(file), "cause": cause})


def _plan(study: BaseStudy, folder: Folder) -> Check:
    check, registration = (
        Check("plan", "the study follows its registered plan"),
        read_registration(folder.registration),
    )
    for change in plan_changes(study, registration):
        check.fail(folder.registration, change)
    if registration:
        check.notes.append(f"plan {registration['sha256']}, registered {registration['time']}")
    check.notes += [f"an earlier plan was amended: {reason}" for reason in amendments(registration)]
    return check


def _unbuilt(state: Freshness, job: Job) -> bool:
    problem = state.own_problem(job)
    return problem is not None and problem.kind == "missing"


def _runs(state: Freshness) -> Check:
    check = Check("runs", f"all {len(state.training)} planned runs are there, and no other")
    results, incomplete = (
        state.folder.results,
        {job.run for job in state.jobs if job.run and _unbuilt(state, job)},
    )
    for run in sorted(incomplete):
        check.fail(results / run, "this planned run is missing or unfinished")
    for path in sorted(path for top in ("runs", "calibration") for path in results.glob(f"{top}/*/*/")):
        if path.relative_to(results).as_posix() not in state.training and any(path.glob("[!.]*.*")):
            check.fail(path, "an extra run, which is not in the plan")
    return check


def _ledger(state: Freshness, study: BaseStudy) -> Check:
    check, ledger = Check("ledger", "the ledger is unbroken and records every run"), state.ledger
    told = standing(study, state.jobs, state.folder)["history"]
    for run in told["unrecorded"]:
        check.fail(ledger.path, f"it does not record the present result of {run}")
    for rerun in told["reruns"]:
        effect = "its weights changed" if rerun["weights_changed"] else "the weights are the same"
        check.notes.append(f"{rerun['run']} was rerun, and {effect}: {rerun['reason']}")
    for node, count in told["mixed_code"].items():
        check.notes.append(f"mixed versions: the runs come from {count} versions of the code of {node}")
    if len(told["environments"]) > 1:
        check.notes.append(f"the runs were trained on: {'; '.join(told['environments'])}")
    for key, what in (
        ("imported", "imported"),
        ("before_registration", "trained before this plan was frozen"),
    ):
        if told[key]:
            check.notes.append(f"{len(told[key])} runs were {what}")
    if outside := told["outside_plan"]:
        check.notes.append(f"also trained, outside the present plan: {', '.join(outside)}")
    return check


def _stamp_differs(path: Path, receipt: dict[str, Any]) -> bool:
    stamp = (path.exists() and embedded(path)) or {}
    return any(receipt.get(key) != value for key, value in stamp.items())


def _hashes(state: Freshness) -> Check:
    check, folder = Check("hashes", "every file has its receipt, and the hashes chain"), state.folder
    unbuilt, older = [], set()
    for job in state.jobs:
        problem, receipt = state.own_problem(job), state.receipt(job)
        if problem and problem.kind == "missing":
            if not job.run and job.shared:
                unbuilt.append(str(folder / job.name))
        elif problem:
            check.fail(problem.file, problem.cause)
        elif receipt:
            if state.sealed(job.run) and receipt["code"] != code_hash(job.node):
                older.add(job.node)
            for name in job.outputs.values():
                if _stamp_differs(folder / name, receipt):
                    check.fail(
                        folder / name, f"the provenance inside it is not that in {folder / job.receipt}"
                    )
    if unbuilt:
        check.notes.append(f"not built, so not checked: {', '.join(unbuilt)}")
    if older:
        check.notes.append(f"made by another version of the code than this one: {', '.join(sorted(older))}")
    return check


def _replayed(check: Check, state: Freshness, jobs: list[Job]) -> Check:
    """A job is replayed even if its output fails its hash, so as to say which number is wrong."""
    folder, done, report = state.folder, 0, Progress(f"audit ({check.name})", "jobs")
    # What an imported or bundled run was made from is withheld.
    jobs = [job for job in jobs if not _unbuilt(state, job) and not (job.run and state.sealed(job.run))]
    for job in jobs:
        lost = (n for n in job.inputs.values() if (file_digest(folder / n) or "absent") != state.recorded(n))
        if name := next(lost, None):
            check.fail(folder / job.name, f"cannot be derived again without an intact {folder / name}")
            continue
        done += 1
        report(done, len(jobs))
        older = folder.bundle and (state.receipt(job) or {}).get("code") != code_hash(job.node)
        for path, cause in replay(job, folder):
            if older and path.suffix in PROSE:
                check.notes.append(f"this version words {path} otherwise, so it is checked by hash only")
            else:
                check.fail(path, cause)
    check.notes.append(f"{done} jobs were run again")
    return check


def _copies(check: Check, study: BaseStudy, state: Freshness) -> None:
    """`reports/h1.json` and its fellows, unless they are another study's."""
    for job in state.jobs:
        copy = state.folder.reports.parent / Path(job.name).name
        if job.node != "test_hypothesis" or not copy.exists():
            continue
        if file_digest(copy) != file_digest(state.folder / job.name):
            try:
                if read_json(copy)["study"] == study.name:
                    check.fail(copy, f"edited or out of date: it is not a copy of {state.folder / job.name}")
            except (InputError, KeyError, TypeError):
                check.fail(copy, "it cannot be read")


def checklist(study: BaseStudy, folder: Folder, deep: bool) -> list[Check]:
    state = Freshness(study.jobs(folder), folder)
    checks = [_plan(study, folder)]
    if state.training:
        checks += [_runs(state), _ledger(state, study)]
    checks.append(_hashes(state))
    cheap = [job for job in state.jobs if job.replay == "always"]
    if selection := [job for job in cheap if job.node in SELECTION_NODES]:
        checks.append(_replayed(Check("selection", "α follows from the calibration sweep"), state, selection))
    numbers = Check("numbers", "every reported number follows from the per-image tables")
    if all(_unbuilt(state, job) for job in state.jobs if job.name.startswith("reports/")):
        numbers.fail(folder.reports, "no report has been built")
    checks.append(_replayed(numbers, state, [job for job in cheap if job not in selection]))
    if not folder.bundle:
        _copies(numbers, study, state)
    if deep:
        slow = [job for job in state.jobs if job.replay == "deep"]
        checks.append(
            _replayed(Check("deep", "the per-image tables follow from the checkpoints"), state, slow)
        )
    return checks
