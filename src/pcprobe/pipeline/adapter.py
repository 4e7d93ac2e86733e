"""Joins Snakemake to the pipeline. Every use of Snakemake's internals is in this module.

A rule with the param `node` is ours: receipts decide whether its jobs run, whatever the timestamps and
`.snakemake/` say. Any other rule is left to Snakemake, with its usual triggers and care of incomplete files.
"""

import json
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from snakemake.common import dict_to_key_value_args
from snakemake.exceptions import WorkflowError
from snakemake.jobs import Reason

from pcprobe.errors import InputError
from pcprobe.files import copy_atomically, locked
from pcprobe.pipeline import ledger, processes, store, superseded, terminal, upkeep
from pcprobe.pipeline.code import node_modules, node_named
from pcprobe.pipeline.freshness import Freshness
from pcprobe.pipeline.job import IMAGES, Folder, Job, work_for
from pcprobe.pipeline.ledger import Ledger
from pcprobe.pipeline.runner import Call, run_job, run_lock
from pcprobe.pipeline.study import BaseStudy

COPYING_RULE = "select_report"


@contextmanager
def without_traceback() -> Iterator[None]:
    try:
        yield
    except (InputError, OSError) as error:
        raise WorkflowError(str(error)) from None


@contextmanager
def exiting_on_bad_input() -> Iterator[None]:
    """For the Snakefile's own lines, where Snakemake would print a traceback with any exception."""
    try:
        yield
    except (InputError, OSError) as error:
        sys.exit(f"pcprobe: {error}")


def config_as_typed(workflow: Any) -> tuple[list[str], list[Path]]:
    """The arguments of `--config` and `--configfile`. Snakemake's own `config` reads `2024_01` as 202401."""
    settings = workflow.config_settings
    assignments = settings.config_args
    # Through Snakemake's Python API nothing was typed, and these are Python's spellings of the values.
    if assignments == dict_to_key_value_args(settings.config, repr_obj=True):
        assignments = [
            f"{key}={json.dumps(value, default=str, ensure_ascii=False)}"
            for key, value in settings.config.items()
        ]
    return assignments, settings.configfiles


class _Because(Reason):
    """Snakemake runs a job that has a reason, and prints it."""

    def __init__(self, text: str) -> None:
        super().__init__()
        self.text = text

    def __bool__(self) -> bool:
        return not self.finished

    def __str__(self) -> str:
        return self.text

    def get_names(self) -> Iterator[str]:
        yield "results that are missing or out of date"


def _wrap(owner: Any, method: str, wrapper: Callable[..., Any]) -> None:
    """`wrapper` is given the original method, and then its arguments."""
    setattr(owner, method, partial(wrapper, getattr(owner, method)))


def _is_ours(job: Any) -> bool:
    return "node" in job.rule.params.keys()  # noqa: SIM118 (iterating over it gives values)


class Pipeline:
    def __init__(self, workflow: Any, study: BaseStudy, folder: Folder) -> None:
        self.workflow, self.study, self.folder = workflow, study, folder
        name = processes.follow_caller() or superseded.new_call()
        self.call = Call(folder, name, tuple(study.code_files()), study.fixed_settings())
        self.held: ExitStack | None = None
        """Open while this process builds, as a dry run, `--touch` or `--report` does not."""
        self.scheduled: dict[Any, Job] = {}
        self.failures: list[str] = []
        self.jobs: dict[Any, Job] = {}
        """Each of Snakemake's jobs that is ours, as the pipeline sees it."""
        self.forced: set[str] = set()
        self.provisional: dict[Any, Job] = {}
        """Imported runs whose settings wait on a job that is about to run."""
        _wrap(workflow, "execute", self._execute)
        _wrap(workflow, "_build_dag", self._build_dag)

    # What the rules call

    def build(self, inputs: Any, outputs: Any, params: Any, log: Any) -> None:
        """Call the node that a rule names, in a process of its own."""
        job = self._job(inputs, outputs, params)
        try:
            self._require_imports_fit(job)
            if job.name in self.forced and job.begins_run:
                self._request(job)
            task = partial(run_job, job, self.call, forced=job.name in self.forced)
            processes.run_in_process(task, self.folder / job.name, Path(log[0]))
        except (InputError, OSError) as error:
            self.failures.append(f"{job.node} failed: {error}")
            raise WorkflowError(str(error)) from None

    def copy(self, source: str, target: str) -> None:
        copy_atomically(Path(source), Path(target))

    def built_before(self, *paths: str) -> list[str]:
        """Those of these tables that the study has ever had."""
        return [
            p for p in paths if Path(p).exists() or store.latest_table(self.folder, self._name(p)).exists()
        ]

    # From Snakemake's jobs to ours

    def _name(self, path: str) -> str:
        top, _, rest = str(path).split("/", 2)
        return f"{top}/{rest}"

    def _named(self, files: Any) -> dict[str, str]:
        """A file in a list goes by its place in the study, such as `runs/bpc/seed-6/readouts`."""
        found = {}
        for key, value in files.items():
            if isinstance(value, str):
                found[key] = self._name(value)
            elif key != "after":
                names = map(self._name, value)
                found |= {name.partition("/")[2].rpartition(".")[0]: name for name in names}
        return found

    def _job(self, inputs: Any, outputs: Any, params: Any) -> Job:
        settings = dict(params.items())
        module, options = settings.pop("node"), settings.pop("options", {})
        if node_modules().get(node := module.rpartition(".")[2]) != module:
            raise WorkflowError(f"there is no node {module}")
        read, after = self._named(inputs), inputs.get("after") or []
        read.pop("after", None)
        names = tuple(map(self._name, [after] if isinstance(after, str) else after))
        return Job(node, self._named(outputs), read, settings.pop("settings", {}) | settings, options, names)

    # Around Snakemake's own steps

    def _execute(self, execute: Callable[..., Any], *, executor_plugin: Any, **options: Any) -> None:
        settings, kind = self.workflow.execution_settings, executor_plugin.common_settings
        settings.lock = False  # The study has a lock of its own, which a killed process does not leave.
        settings.use_threads = True  # A rule's `run:` only waits for a process, so it needs no Snakemake.
        is_live = self.workflow.is_main_process and not (kind.dryrun_exec or kind.touch_exec)
        is_compact = is_live and os.environ.pop(terminal.COMPACT, None)
        with ExitStack() as held:
            self.held = held if is_live else None
            if is_compact:
                held.enter_context(
                    terminal.compact_view(self.folder, self.call.name, self._snapshot, self.failures)
                )
            execute(executor_plugin=executor_plugin, **options)
            if is_compact and not len(self.workflow.dag):
                print("Nothing to be done: everything asked for is up to date.")
        for line in terminal.closing_lines(self.study, self.folder) if is_live else ():
            print(line, flush=True)

    def _snapshot(self) -> terminal.Snapshot | None:
        """None until jobs have been scheduled."""
        if not self.scheduled:
            return None
        dag, workflow = self.workflow.dag, self.workflow
        unfinished = {each: job for each, job in self.scheduled.items() if not dag.finished(each)}
        done = [job for each, job in self.scheduled.items() if each not in unfinished]
        running = [job for each, job in unfinished.items() if each in dag._running]
        waiting = [job for each, job in unfinished.items() if each not in dag._running]
        at_once = workflow.cores // self.study.threads if workflow.local_exec else workflow.nodes
        return terminal.Snapshot(done, running, waiting, max(at_once, 1))

    def _build_dag(self, build_dag: Callable[[], None]) -> None:
        dag = self.workflow.dag
        _wrap(self.workflow.persistence, "incomplete", self._incomplete)
        if not self.workflow.is_main_process:
            return build_dag()
        _wrap(dag, "update_needrun", self._update_needrun)
        _wrap(dag, "clean", self._clean)
        for rule in self.workflow.rules:
            if "node" in rule.params.keys() or rule.name == COPYING_RULE:  # noqa: SIM118
                rule.message = rule.message or f"{{output[0]}}: {rule.name}"
        with without_traceback():
            if self.held:
                self.held.enter_context(locked(self.folder.results, f"study {self.study.name}"))
                upkeep.keep_results(self.folder)
            build_dag()
            if self.held:
                self._start(self.held)

    async def _incomplete(self, incomplete: Callable[[Any], Any], job: Any) -> Any:
        """Our outputs are written whole or not at all, and a receipt says which."""
        return [] if _is_ours(job) or job.rule.name == COPYING_RULE else await incomplete(job)

    async def _clean(self, clean: Callable[..., Any], **options: Any) -> None:
        """`--delete-all-output`."""
        if not options.get("dryrun"):
            upkeep.keep_results(self.folder)
        await clean(**options)

    async def _update_needrun(self, update_needrun: Callable[..., Any], **options: Any) -> None:
        """Snakemake passes over finished jobs, so those that need not run are shown to it as finished."""
        dag = self.workflow.dag
        self.jobs = {
            each: self._job(each.input, each.output, each.params) for each in dag.jobs if _is_ours(each)
        }
        forced = [job for each, job in self.jobs.items() if self._is_forced(each) and not dag.finished(each)]
        self.forced = {job.name for job in forced}
        self.state = Freshness(self.study, self.folder, self.jobs.values(), forced)
        if self.held and upkeep.record_checks(self.state):
            self.state = Freshness(self.study, self.folder, self.jobs.values(), forced)
        reasons = self._reasons()
        judged = (each for each in dag.jobs if each in self.jobs or each.rule.name == COPYING_RULE)
        resting = {each for each in judged if each not in reasons} - dag._finished
        dag._reason.update({each: _Because(why) for each, why in reasons.items() if not dag.finished(each)})
        dag._finished |= resting
        await update_needrun(**options)
        dag._finished -= resting
        dag._len = len(dag._finished | dag._needrun)

    def _is_forced(self, job: Any) -> bool:
        dag = self.workflow.dag
        return job.rule in dag.forcerules or not dag.forcefiles.isdisjoint(job.output)

    def _needed(self) -> set[Any]:
        """The jobs that the targets rest on. An imported run does not rest on the data."""
        dag, state = self.workflow.dag, self.state
        needed, waiting = set(), list(dag.targetjobs)
        while waiting:
            if (each := waiting.pop()) in needed:
                continue
            needed.add(each)
            earlier, job = dag.dependencies[each], self.jobs.get(each)
            if job and job.run and state.is_imported(job.run):
                earlier = [other for other in earlier if self.jobs[other] in state.prerequisites(job)]
            waiting += earlier
        return needed

    def _reasons(self) -> dict[Any, str]:
        """Why each job of ours must run."""
        state, reasons = self.state, {}
        for each in self._needed():
            job = self.jobs.get(each)
            if job and job.run and state.is_imported(job.run):
                self._require_imported_files(each, job)
                if job.begins_run and state.problem(job):
                    self.provisional[each] = job
            elif job and (problem := state.problem(job)):
                reasons[each] = problem.cause
            elif each.rule.name == COPYING_RULE:
                source, is_copy = each.input[0], upkeep.is_copy(Path(each.output[0]), self.folder)
                if self._is_forced(each) or state.problem(state.maker[self._name(source)]) or not is_copy:
                    reasons[each] = f"it is to be a copy of {source}"
        return reasons

    def _require_imported_files(self, each: Any, job: Job) -> None:
        dag = self.workflow.dag
        readers = (files for reader, files in dag.depending[each].items() if reader not in self.jobs)
        for path in (dag.targetfiles & set(each.output)).union(*readers):
            if not Path(path).exists():
                raise InputError(f"{job.run} was imported without {path}; --forcerun that file to make it")

    def _require_imports_fit(self, job: Job) -> None:
        """An imported run cannot wait for its α as others do, so it is asked again once that is known."""
        for each, imported in self.provisional.items() if not job.run else ():
            if set(imported.after) <= set(job.needs):
                each.reset_params_and_resources()
                if self._job(each.input, each.output, each.params).settings != imported.settings:
                    raise InputError(
                        f"{imported.run}, which was imported, no longer fits the study; run again"
                    )

    def _start(self, held: ExitStack) -> None:
        """Before any job, since Snakemake deletes a job's outputs as it starts it."""
        state, folder = self.state, self.folder
        ours = {each: self.jobs[each] for each in self.workflow.dag.needrun_jobs() if each in self.jobs}
        scheduled = set(ours.values())
        for job in scheduled:
            self._require_sound_start(job, scheduled)
        for job in scheduled:
            if job.begins_run and (folder / job.name).parent.exists():
                with run_lock(job, folder):
                    if state.own_problem(job) and (folder / job.name).exists():
                        superseded.keep_run(job, folder)
            if job.begins_run and job.name in self.forced and self.workflow.non_local_exec:
                self._request(job)  # Another Snakemake will run it, and will not know that it was forced.
        upkeep.sweep(state, self._has_rule, self.call.name)
        self.workflow.iocache.clear()  # It remembers the files that were just set aside.
        self.scheduled = ours
        if scheduled:
            held.callback(self._finish)
            processes.preload(job.node for job in scheduled)

    def _require_sound_start(self, job: Job, scheduled: set[Job]) -> None:
        """Flags such as `--allowed-rules` can leave out a job that is needed."""
        state = self.state
        first = state.first_job(job.run) if job.name in self.forced and job.run else None
        if first and first in scheduled and first.name not in self.forced and state.came_by_import(first):
            raise InputError(f"{job.run} was imported without its checkpoint; only retraining rebuilds it")
        if job.name in IMAGES and (self.folder / job.name).exists():  # It may be their only copy.
            node_named(job.node).require_source(work_for(job, self.folder))
        for earlier in state.prerequisites(job):
            is_imported = earlier.run and state.is_imported(earlier.run)
            if earlier not in scheduled and not is_imported and (fault := state.fault(earlier)):
                raise InputError(f"{self.folder / job.name} cannot be built from {fault}")
        for name in job.inputs.values():
            if name not in state.maker:
                raise InputError(
                    f"{self.folder / job.name} cannot be built from {state.without_receipt(name)}"
                )

    def _finish(self) -> None:
        with without_traceback():
            upkeep.sweep(Freshness(self.study, self.folder), self._has_rule, self.call.name)

    def _has_rule(self, name: str) -> bool:
        return any(rule.is_producer(os.fspath(self.folder / name)) for rule in self.workflow.rules)

    def _request(self, job: Job) -> None:
        """As late as can be, since a request stands until the run is trained, even after Ctrl-C."""
        past = Ledger(self.folder, about=job.run)
        has_result = past.result(job.run or "") or (self.folder / job.receipt).exists()
        if has_result and not past.request(job.run or ""):
            event = {"event": "requested", "run": job.run, "reason": "forced in Snakemake"}
            ledger.append(self.folder, event | {"call": self.call.name})
