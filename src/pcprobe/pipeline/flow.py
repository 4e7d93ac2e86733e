"""What the Snakefile calls. Snakemake schedules; `Freshness` decides what is out of date.

The inputs of a job that is up to date are marked `ancient`, so timestamps never start it. One that is out of
date gets an extra input, a marker file dated in the future, which always does.
"""

import atexit
import os
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

from snakemake.exceptions import WorkflowError
from snakemake.io import ancient

from pcprobe.errors import InputError
from pcprobe.files import copy_atomically, file_digest, locked
from pcprobe.pipeline import processes, superseded
from pcprobe.pipeline.formats import is_workflow_report
from pcprobe.pipeline.freshness import Freshness
from pcprobe.pipeline.job import Job
from pcprobe.pipeline.ledger import Ledger
from pcprobe.studies.loading import folder_of, from_config

FAR_FUTURE = 2**32 - 1


@contextmanager
def _without_traceback() -> Iterator[None]:
    try:
        yield
    except (InputError, OSError) as error:
        raise WorkflowError(str(error)) from None


class Flow:
    def __init__(self, workflow: Any, config: dict[str, Any]) -> None:
        with _without_traceback():
            self.study = from_config(config)
            self.folder = folder_of(self.study)
            self.graph = self.study.jobs(self.folder)
        self.workflow, self.held = workflow, ExitStack()
        self.results, self.reports = str(self.folder.results), str(self.folder.reports)
        self.jobs = {self.path(name): job for job in self.graph for name in job.outputs.values()}

    @cached_property
    def state(self) -> Freshness:
        """Made on first use: Snakemake has not yet said what is forced when it reads the Snakefile."""
        return Freshness(self.graph, self.folder, filter(self._is_forced, self.graph))

    def path(self, name: str) -> str:
        return str(self.folder / name)

    @cached_property
    def _forced_names(self) -> set[str]:
        settings = self.workflow.dag_settings
        names = [*settings.forcerun, *(settings.targets if settings.forcetargets else ())]
        return {os.path.relpath(name) for name in names}

    def _is_forced(self, job: Job) -> bool:
        names = (job.node, *map(self.path, job.outputs.values()))
        return self.workflow.dag_settings.forceall or not self._forced_names.isdisjoint(names)

    @cached_property
    def marker(self) -> str:
        Path(".snakemake").mkdir(exist_ok=True)
        handle, name = tempfile.mkstemp(prefix="out-of-date-", dir=".snakemake")
        os.close(handle)
        os.utime(name, (FAR_FUTURE, FAR_FUTURE))
        atexit.register(Path(name).unlink, missing_ok=True)
        return os.path.relpath(name)

    def _job(self, path: str) -> Job:
        if path not in self.jobs:
            raise WorkflowError(f"{path} is not part of study {self.study.name}")
        return self.jobs[path]

    def _inputs(self, paths: list[str], stale: bool) -> list[Any]:
        return [*paths, self.marker] if stale and self.workflow.is_main_process else [*map(ancient, paths)]

    def needs(self, pattern: str) -> Callable[[Any], list[Any]]:
        """The input function of the rule that makes `pattern`."""

        def inputs(wildcards: Any) -> list[Any]:
            job = self._job(pattern.format(**wildcards))
            if self.state.sealed(job.run):
                return []  # An imported run has no checkpoint or evaluation for Snakemake to find.
            imported = filter(self.state.sealed, (self.state.maker[name].run for name in job.needs))
            inherited = {name for run in imported if run for name in self.state.training[run].after}
            return self._inputs(list(map(self.path, [*job.needs, *inherited])), bool(self.state.problem(job)))

        return inputs

    def why(self, _wildcards: Any, output: Any) -> str:
        problem = self.state.problem(self._job(str(output[0])))
        return str(problem or output[0])

    def files(self) -> list[str]:
        """Everything that the study makes, less what only other jobs need."""
        return [self.path(name) for job in self.graph for name in job.shared]

    def selected_reports(self) -> list[str]:
        """`reports/h1.json` and its fellows."""
        return [job.name for job in self.graph if job.node == "test_hypothesis"]

    def selected_report(self, wildcards: Any) -> list[Any]:
        """The inputs of `reports/<hypothesis>.json`, a copy of the selected study's."""
        source = f"{self.reports}/{wildcards.hypothesis}.json"
        return self._inputs([source], self._is_leftover(Path(source).name))

    def _is_leftover(self, name: str) -> bool:
        source, copy = self.folder.reports / name, self.folder.reports.parent / name
        job = self.jobs.get(str(source))
        return not job or bool(self.state.problem(job)) or file_digest(source) != file_digest(copy)

    def start(self) -> None:
        """Before any job, since Snakemake deletes a job's outputs as it starts it."""
        scheduled = (next(iter(job.output), None) for job in self.workflow.dag.needrun_jobs())
        jobs = [self.jobs[str(path)] for path in scheduled if str(path) in self.jobs]
        training = [job for job in jobs if job.node == "train"]
        with _without_traceback():
            for job in jobs:
                if self.state.sealed(job.run):
                    raise InputError(
                        f"{job.run} was imported without its checkpoint; only retraining rebuilds it"
                    )
            self.held.enter_context(locked(self.folder.results, f"study {self.study.name}"))
            for job in training:
                if (place := (self.folder / job.name).parent).exists():
                    with locked(place, str(place)):
                        superseded.set_aside(job, self.folder)
        os.utime(self.marker, (0, 0))
        if self.workflow.non_local_exec or not self.workflow.execution_settings.use_threads:
            for job in training:  # Another Snakemake will run them, and will not know that they were forced.
                self._record_if_forced(job)
        for copy in self.folder.reports.parent.glob("h[0-9]*.json"):
            if is_workflow_report(copy) and self._is_leftover(copy.name):
                copy.unlink()
        processes.preload(job.node for job in jobs)

    def _record_if_forced(self, job: Job) -> None:
        """As late as can be, since a request stands until the run is trained, even after Ctrl-C."""
        if job.run and job.node == "train" and job in self.state.forced:
            ledger = Ledger(self.folder)
            if ledger.result(job.run) and not ledger.request(job.run):
                ledger.append({"event": "requested", "run": job.run, "reason": "forced in Snakemake"})

    def build(self, output: Any, log: Any) -> None:
        job = self._job(str(output[0]))
        with _without_traceback():
            if self.workflow.is_main_process:
                self._record_if_forced(job)
            processes.run_in_process(self.study, self.folder, job.name, Path(log[0]))

    def copy(self, source: str, target: str) -> None:
        copy_atomically(Path(source), Path(target))
