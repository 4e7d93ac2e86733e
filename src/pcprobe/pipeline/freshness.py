"""Which jobs are up to date, judged by content alone: never by timestamps or Snakemake's records."""

from collections.abc import Iterable
from functools import cache
from typing import Any, NamedTuple

from pcprobe.files import differences, file_digest
from pcprobe.pipeline.code import code_hash
from pcprobe.pipeline.job import Folder, Job
from pcprobe.pipeline.ledger import Ledger


class Problem(NamedTuple):
    kind: str
    """missing, damaged, settings, inputs, code, requested, or waiting (for a job before it)."""
    file: str
    cause: str

    def __str__(self) -> str:
        return f"{self.file}: {self.cause}"


class Freshness:
    """A snapshot: make a new one after files have changed."""

    def __init__(self, jobs: Iterable[Job], folder: Folder, forced: Iterable[Job] = ()) -> None:
        self.jobs, self.folder, self.forced = list(jobs), folder, set(forced)
        self.ledger = Ledger(folder)
        self.maker = {name: job for job in self.jobs for name in job.outputs.values()}
        self.training = {job.run: job for job in self.jobs if job.run and job.node == "train"}
        self.runs: dict[str, list[Job]] = {}
        for job in self.jobs:
            if job.run:
                self.runs.setdefault(job.run, []).append(job)
        self.receipt = cache(folder.receipt)
        self.problem = cache(self._problem)
        self.sealed = cache(self._sealed)
        self.cause = cache(self._cause)

    def _sealed(self, run: str | None) -> bool:
        """Whether the run stands on its receipts alone: bundles and imports have no checkpoints."""
        if self.folder.bundle:
            return True
        entry = self.ledger.result(run) if run else None
        if not run or not entry or entry["event"] != "imported" or self.ledger.request(run):
            return False
        for job in self.runs[run]:
            receipt = self.receipt(job)
            if not receipt or self.training[run] in self.forced or receipt["settings"] != job.settings:
                return False
            inputs = self.input_hashes(job)
            if any(now not in (None, receipt["inputs"].get(key)) for key, now in inputs.items()):
                return False
            if self._damage(job, receipt, sealed=True):
                return False
        return entry["sources"] == self.sources(run)

    def sources(self, run: str) -> dict[str, Any]:
        """The settings of what a run reads from outside itself: its data."""
        makers = (self.maker[name] for job in self.runs[run] for name in job.inputs.values())
        return {job.name: job.settings for job in makers if job.run != run}

    def recorded(self, name: str) -> str | None:
        """A file's hash according to its maker's receipt."""
        job = self.maker[name]
        key = next(key for key, output in job.outputs.items() if output == name)
        return (self.receipt(job) or {}).get("outputs", {}).get(key)

    def input_hashes(self, job: Job) -> dict[str, str | None]:
        return {key: self.recorded(name) for key, name in job.inputs.items()}

    def prerequisites(self, job: Job) -> list[str]:
        """An imported run needs no data."""
        if job.run and self.sealed(job.run) and not self.folder.bundle:
            return [name for name in job.needs if name in job.after or self.maker[name].run == job.run]
        return job.needs

    def _problem(self, job: Job) -> Problem | None:
        """Why the job must run, or None."""
        if own := self.own_problem(job):
            return own
        for name in self.prerequisites(job):
            if self.problem(self.maker[name]):
                return Problem("waiting", str(self.folder / job.name), f"{self.folder / name} is out of date")
        return None

    def own_problem(self, job: Job) -> Problem | None:
        """As `problem`, taking the jobs before this one at their word."""
        file, receipt = str(self.folder / job.name), self.receipt(job)
        if receipt is None:
            if any((self.folder / name).exists() for name in (*job.outputs.values(), job.receipt)):
                return Problem(
                    "damaged", file, f"its receipt {self.folder / job.receipt} is missing or damaged"
                )
            return Problem("missing", file, "not built")
        request = job.run and job.node == "train" and self.ledger.request(job.run)
        if request or job in self.forced:
            return Problem("requested", file, "a rerun was requested")
        return self._damage(job, receipt, self.sealed(job.run)) or self.mismatch(job, receipt)

    def _damage(self, job: Job, receipt: Any, sealed: bool) -> Problem | None:
        for key, name in job.outputs.items():
            if sealed and key in job.withheld:
                continue
            found = file_digest(self.folder / name)
            if found is None:
                return Problem("damaged", str(self.folder / name), "deleted since it was built")
            if found != receipt["outputs"].get(key):
                cause = "edited, truncated or swapped: its hash is not the one in its receipt"
                return Problem("damaged", str(self.folder / name), cause)
        return None

    def mismatch(self, job: Job, receipt: dict[str, Any]) -> Problem | None:
        """How the work that `receipt` describes differs from `job`."""
        file = str(self.folder / job.name)
        if changes := list(differences(receipt["settings"], job.settings)):
            told = "; ".join(f"{key} {old!s:.60}, not {new!s:.60}" for key, old, new in changes[:3])
            return Problem("settings", file, f"made with other settings: {told}")
        for key in receipt["inputs"] | job.inputs:
            name = job.inputs.get(key)
            if name is None:
                return Problem("inputs", file, f"made from {key}, which is not in the plan")
            now = self.recorded(name)
            if now != receipt["inputs"].get(key) and (now or not self.sealed(job.run)):
                return Problem("inputs", file, f"not made from the present {self.folder / name}")
        if self.sealed(job.run) or receipt["code"] == (code := code_hash(job.node)):
            return None
        if job.run and self.ledger.keeps(job.run, receipt["outputs"].get("checkpoint"), code):
            return None
        return Problem("code", file, f"the code of node {job.node} has changed")

    def _cause(self, job: Job) -> Problem | None:
        """The earliest problem on the way to `job`."""
        if not self.problem(job):
            return None
        earlier = (self.cause(self.maker[name]) for name in self.prerequisites(job))
        return next(filter(None, earlier), None) or self.problem(job)
