"""Which results are up to date, judged by content and behaviour, and never by timestamps."""

from collections.abc import Iterable
from dataclasses import replace
from functools import cache
from typing import Any, Literal, NamedTuple

from pcprobe.files import file_digest, read_json
from pcprobe.pipeline.checks import Checks, Outcome
from pcprobe.pipeline.code import code_hash
from pcprobe.pipeline.first_defaults import filled
from pcprobe.pipeline.job import REVIEW, Folder, Job, is_withheld, receipt_name, run_of
from pcprobe.pipeline.ledger import Ledger
from pcprobe.pipeline.receipts import Receipt, in_words, recorded_jobs, setting_changes
from pcprobe.pipeline.review import review, review_settings
from pcprobe.pipeline.study import BaseStudy

Kind = Literal["missing", "damaged", "settings", "inputs", "code", "requested", "reworded", "waiting"]
WRONG = ("settings", "inputs", "code", "requested")
"""A result with one of these is no longer the study's. After any other problem it may turn out the same."""


class Problem(NamedTuple):
    kind: Kind
    file: str
    cause: str

    def __str__(self) -> str:
        return f"{self.file}: {self.cause}"


def serves(node: str, stored: dict[str, Any], wanted: dict[str, Any]) -> list[tuple[str, Any, Any]]:
    """The settings that keep an imported result from serving, though it cannot be made again.

    More images than are wanted will do, since the analyses take the first so many. So will any number in a
    table of movement: the summary says how many it had.
    """

    def will_do(key: str, has: Any, wants: Any) -> bool:
        return key == "images" and (node == "measure_movement" or has >= wants)

    return [change for change in setting_changes(stored, wanted) if not will_do(*change)]


class Freshness:
    """A snapshot: make a new one after files have changed.

    Its jobs are those that Snakemake's rules ask for, if given, and those that receipts recall. The latter
    are held to what the plan now says.
    """

    def __init__(
        self, study: BaseStudy, folder: Folder, wanted: Iterable[Job] = (), forced: Iterable[Job] = ()
    ) -> None:
        self.study, self.folder, self.forced = study, folder, set(forced)
        self.ledger, self.checks = Ledger(folder), Checks(folder, code_hash(study.code_files()))
        self.planned = {run.name: study.run_files(run, folder) for run in study.runs()}
        self.recorded = recorded_jobs(folder)
        self._receipts = {job.receipt: receipt for job, receipt in self.recorded.items()}
        self._fixed, self._shared = study.fixed_settings(), study.shared_files()
        self._summaries = study.summaries()

        self.jobs = list(wanted)
        taken = {name for job in self.jobs for name in job.outputs.values()}
        recalled = (job for job in self.recorded if taken.isdisjoint(job.outputs.values()))
        self.jobs += [self._as_planned(job) for job in recalled if not job.run or job.run in self.planned]
        self.maker = {name: job for job in self.jobs for name in job.outputs.values()}
        self.runs: dict[str, list[Job]] = {run: [] for run in self.planned}
        for job in self.jobs:
            if job.run:
                self.runs[job.run].append(job)

        self.problem = cache(self._problem)
        self.own_problem = cache(self._own_problem)
        self.cause = cache(self._cause)
        self.outcome = cache(self._outcome)
        self.is_imported = cache(self._is_imported)

    def _as_planned(self, job: Job) -> Job:
        if job.name in self._shared:
            return replace(
                job, settings=self._shared[job.name].settings, options=self._shared[job.name].options
            )
        if job.run:
            return replace(job, settings=self.planned[job.run].get(job.name, job.settings))
        if job.name == REVIEW:
            return replace(job, settings=review_settings(self.study))
        own = self.recorded[job].get("own_settings", ())
        fixed = {key: value for key, value in self._fixed.items() if key not in own}
        if job.name in self._summaries:
            fixed = fixed | {"runs": [run._asdict() for run in self._summaries[job.name]]}
        return replace(job, settings={key: fixed.get(key, value) for key, value in job.settings.items()})

    def receipt(self, job: Job) -> Receipt | None:
        return self._receipts.get(job.receipt)

    def recorded_hash(self, name: str) -> str | None:
        """A file's hash according to its maker's receipt."""
        if not (job := self.maker.get(name)):
            return None
        key = next(key for key, output in job.outputs.items() if output == name)
        return (self.receipt(job) or {}).get("outputs", {}).get(key)

    def first_job(self, run: str) -> Job | None:
        return self.maker.get(next(iter(self.planned[run])))

    def _is_imported(self, run: str | None) -> bool:
        """Whether the run stands on its receipts alone, as one from a bundle does while it fits the plan."""
        if run is None or self.folder.bundle:
            return self.folder.bundle
        entry = self.ledger.result(run)
        if not entry or entry["event"] != "imported" or self.ledger.request(run):
            return False
        for name, settings in entry["sources"].items():
            if name not in self._shared or setting_changes(settings, self._shared[name].settings):
                return False
        for name in self.planned[run]:
            job = self.maker.get(name)
            receipt = job and self.receipt(job)
            if not job or not receipt or job in self.forced:
                return False
            if self._damage(job, receipt, imported=True) or self._mismatch(job, receipt, imported=True):
                return False
        return True

    def prerequisites(self, job: Job) -> list[Job]:
        """An imported run needs no data."""
        names = job.needs
        if job.run and self.is_imported(job.run):
            names = [name for name in names if name in job.after or run_of(name) == job.run]
        return [self.maker[name] for name in names if name in self.maker]

    def _problem(self, job: Job) -> Problem | None:
        """Why the job must run, or None."""
        if own := self.own_problem(job):
            return own
        if earlier := next(filter(self.problem, self.prerequisites(job)), None):
            return self._found("waiting", job.name, f"{self.folder / earlier.name} is out of date")
        return None

    def _cause(self, job: Job) -> Problem | None:
        """The earliest problem on the way to `job`, of the gravest kind."""
        if not self.problem(job):
            return None
        found = [each for each in (*map(self.cause, self.prerequisites(job)), self.own_problem(job)) if each]
        return min(found, key=lambda each: (each.kind == "reworded", each.kind not in WRONG))

    def fault(self, job: Job) -> Problem | None:
        """As `cause`, for those who can do with a result whose numbers are right."""
        cause = self.cause(job)
        return cause if cause and cause.kind != "reworded" else None

    def run_faults(self, run: str) -> list[Problem]:
        """What keeps a planned run from being finished, starting with its first job."""
        found = (
            self.fault(self.maker[name]) if name in self.maker else self.without_receipt(name)
            for name in self.planned[run]
        )
        return list(filter(None, found))

    def _found(self, kind: Kind, name: str, cause: str) -> Problem:
        return Problem(kind, str(self.folder / name), cause)

    def without_receipt(self, name: str) -> Problem:
        receipt = receipt_name(name)
        if (self.folder / name).exists() or (self.folder / receipt).exists():
            return self._found("damaged", name, f"its receipt {self.folder / receipt} is missing or damaged")
        return self._found("missing", name, "not built")

    def _own_problem(self, job: Job) -> Problem | None:
        """As `problem`, taking the jobs before this one at their word."""
        if (receipt := self.receipt(job)) is None:
            return self.without_receipt(job.name)
        if job in self.forced or (job.begins_run and self.ledger.request(job.run or "")):
            kind: Kind = "requested" if job.begins_run else "reworded"
            return self._found(kind, job.name, "a rerun was requested")
        imported = self.is_imported(job.run)
        if found := self._mismatch(job, receipt, imported) or self._damage(job, receipt, imported):
            return found
        if imported or (job.begins_run and self.came_by_import(job)):
            return None
        if job.name == REVIEW:
            stored = read_json(self.folder / REVIEW) | {"provenance": None}
            if stored != review(self.folder, **job.settings) | {"provenance": None}:
                return self._found("inputs", job.name, "the ledger or the registration has changed since")
            return None
        return self._code_problem(job, receipt)

    def came_by_import(self, job: Job) -> bool:
        return (self.ledger.result(job.run or "") or {}).get("event") == "imported"

    def _damage(self, job: Job, receipt: Receipt, imported: bool) -> Problem | None:
        for key, name in job.outputs.items():
            found = file_digest(self.folder / name)
            if key not in receipt["outputs"]:
                return self._found("reworded", name, "it was not among the job's outputs before")
            if found is None and not (imported and is_withheld(name)):
                return self._found("damaged", name, "deleted since it was built")
            if found and found != receipt["outputs"][key]:
                cause = "edited, truncated or swapped: its hash is not the one in its receipt"
                return self._found("damaged", name, cause)
        return None

    def _mismatch(self, job: Job, receipt: Receipt, imported: bool) -> Problem | None:
        """How the work that `receipt` describes differs from `job`, the code aside."""
        if receipt["node"] != job.node:
            return self._found("settings", job.name, f"made by {receipt['node']}, not {job.node}")
        stored = receipt["settings"]
        if imported and job.run:
            changes = serves(job.node, stored, job.settings)
        else:
            changes = setting_changes(stored, job.settings)
        if changes:
            return self._found("settings", job.name, f"made with other settings: {in_words(changes)}")
        if job.name in self._summaries:
            planned, read = (
                {run.name for run in self._summaries[job.name]},
                set(map(run_of, job.inputs.values())),
            )
            if odd := sorted(filter(None, planned ^ read)):
                return self._found("inputs", job.name, f"not made from the plan's runs: see {', '.join(odd)}")
        for key in receipt["inputs"] | job.inputs:
            name = job.inputs.get(key)
            if name is None:
                return self._found("inputs", job.name, f"made from {key}, which is not in the plan")
            now = self.recorded_hash(name)
            if now != receipt["inputs"].get(key) and (now or not (imported and is_withheld(name))):
                return self._found("inputs", job.name, f"not made from the present {self.folder / name}")
        return None

    def _code_problem(self, job: Job, receipt: Receipt) -> Problem | None:
        outcome = self.outcome(job)
        if outcome.verdict == "reworded":
            return self._found("reworded", job.name, outcome.detail)
        if outcome.verdict == "same" or (
            outcome.verdict == "unchecked" and not self.checks.is_costly(job.node)
        ):
            return None
        if self.checks.is_kept(job, receipt, self.ledger):
            return None
        return self._found("code", job.name, f"the code of node {job.node} has changed: {outcome.detail}")

    def _outcome(self, job: Job) -> Outcome:
        """Whether the present code reproduces a result that is otherwise in order."""
        receipt = self.receipt(job) or {}
        if receipt["code"] == self.checks.code:
            return Outcome("same")
        if job.run and self.came_by_import(job) and (job.begins_run or self.is_imported(job.run)):
            if self.study.code_files():
                return Outcome("unchecked", "the code that a bundle names is not run")
            return self.checks.by_witness(replace(job, settings=self.as_stored(job)), receipt)
        if self.checks.is_costly(job.node):
            return self.checks.by_witness(job, receipt)
        if any(file_digest(self.folder / name) != self.recorded_hash(name) for name in job.inputs.values()):
            return Outcome("reworded", "it cannot be checked until its inputs are whole")
        return self.checks.by_building(job, receipt)

    def as_stored(self, job: Job) -> dict[str, Any]:
        """The settings in the job's receipt, with any that it left out."""
        return filled((self.receipt(job) or {})["settings"], job.settings)
