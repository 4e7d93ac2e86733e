"""Run one job: check what it reads, call its node, write the outputs, and last the receipt."""

import hashlib
import platform
from collections.abc import Mapping
from functools import cache
from importlib import import_module
from importlib.metadata import version
from pathlib import Path
from typing import Any

from pcprobe.errors import InputError
from pcprobe.files import FORMAT, digest, json_bytes, locked, write_atomically
from pcprobe.pipeline import superseded
from pcprobe.pipeline.clock import Clock
from pcprobe.pipeline.code import code_hash, node_module
from pcprobe.pipeline.formats import encode
from pcprobe.pipeline.freshness import Freshness
from pcprobe.pipeline.job import Folder, Job, Work
from pcprobe.pipeline.ledger import result_event
from pcprobe.pipeline.registration import registered_hash
from pcprobe.pipeline.resume import ResumeFile
from pcprobe.pipeline.study import BaseStudy

LIBRARIES = ("matplotlib", "numba", "numpy", "pandas", "pyarrow", "scikit-learn", "scipy", "torch")


@cache
def versions() -> dict[str, str]:
    return {"python": platform.python_version()} | {name: version(name) for name in ("pcprobe", *LIBRARIES)}


def describe(job: Job, inputs: Mapping[str, str | None]) -> dict[str, Any]:
    """The provenance that is known before the job runs."""
    device = job.options.get("device", "cpu")
    return {
        "format": FORMAT,
        "node": job.node,
        "settings": job.settings,
        "inputs": dict(inputs),
        "code": code_hash(job.node),
        "versions": versions(),
        "device": node_of(job).machine(device)["device"]
        if device != "cpu"
        else f"cpu ({platform.machine()})",
        "threads": job.options.get("threads", 1),
    }


def work_for(job: Job, folder: Folder) -> Work:
    inputs = {key: folder / name for key, name in job.inputs.items()}
    return Work(job.run or job.name, job.settings, inputs, job.options)


def node_of(job: Job) -> Any:
    return import_module(node_module(job.node))


def store(
    job: Job, folder: Folder, payloads: Mapping[str, Any], provenance: dict[str, Any], clock: Clock
) -> dict[str, Any]:
    """Write the outputs, and return the receipt that will vouch for them."""
    # The images' file is named by its content alone, so that editing a loader retrains nothing.
    inside = {"format": FORMAT} if job.node == "data" else provenance
    hashes = {}
    for key, name in job.outputs.items():
        content = encode(payloads[key], Path(name).suffix, inside)
        write_atomically(folder / name, content)
        hashes[key] = hashlib.sha256(content).hexdigest()
    return provenance | {"outputs": hashes, **clock.read()}


def work_tag(settings: Any, inputs: Any, code: str) -> str:
    """How the stamps of a run's resume states begin, wherever it is trained."""
    return digest([settings, inputs, code])[:8]


def resume_file(job: Job, folder: Folder, provenance: dict[str, Any]) -> ResumeFile:
    tag = work_tag(provenance["settings"], provenance["inputs"], provenance["code"])
    versions = {name: provenance["versions"][name] for name in ("numba", "numpy", "torch")}
    return ResumeFile((folder / job.name).parent, tag + digest(provenance | {"versions": versions}))


def finish(job: Job, folder: Folder, receipt: dict[str, Any]) -> None:
    write_atomically(folder / job.receipt, json_bytes(receipt))


def clean_up(resume: ResumeFile) -> None:
    """Remove a finished run's resume state, and the halves of writes that were killed."""
    for path in (resume.path, *resume.path.parent.glob(".*.partial")):
        path.unlink(missing_ok=True)


def run_job(study: BaseStudy, folder: Folder, target: str) -> None:
    state = Freshness(study.jobs(folder), folder)
    job = state.maker[target]
    for name in job.needs:
        if problem := state.cause(state.maker[name]):
            raise InputError(f"{folder / target} cannot be built from {problem}")
    work, provenance, clock = work_for(job, folder), describe(job, state.input_hashes(job)), Clock()
    if job.node == "train":
        with locked((folder / job.name).parent, work.name):
            if not superseded.restore(job, state):
                _train(job, state, work, provenance)
        return
    payloads = node_of(job).build(work)
    receipt = store(job, folder, payloads, provenance | {"facts": work.facts}, clock)
    finish(job, folder, receipt)


def _train(job: Job, state: Freshness, work: Work, provenance: dict[str, Any]) -> None:
    """The resume state outlives the ledger entry and the receipt, so a kill between them costs nothing."""
    folder, ledger = state.folder, state.ledger
    work.resume = resume_file(job, folder, provenance)
    work.resume.origin["plan"] = registered_hash(folder)
    payloads = node_of(job).build(work)
    receipt = store(job, folder, payloads, provenance | {"facts": work.facts}, work.resume.clock)
    present, request = ledger.result(work.name), ledger.request(work.name)
    if request or not present or present.get("attempt") != work.resume.origin["attempt"]:
        reason = request["reason"] if request else _why_again(job, state) if present else None
        ledger.append(result_event("trained", work.name, receipt, reason=reason, **work.resume.origin))
    finish(job, folder, receipt)
    clean_up(work.resume)


def _why_again(job: Job, state: Freshness) -> str:
    earlier = state.receipt(job)
    problem = earlier and state.mismatch(job, earlier)
    # The cause of an `inputs` problem names a path, which does not belong in a ledger that is published.
    if problem:
        return "the data changed" if problem.kind == "inputs" else f"the earlier result: {problem.cause}"
    return "the earlier result was deleted or damaged"
