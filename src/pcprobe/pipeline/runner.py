"""Run one job: take its result from the store or call its node, write the outputs, and last the receipt."""

import hashlib
import platform
from collections.abc import Mapping
from contextlib import nullcontext
from pathlib import Path
from typing import Any, NamedTuple

from pcprobe.errors import InputError
from pcprobe.files import FORMAT, copy_atomically, file_digest, json_bytes, locked, write_atomically
from pcprobe.pipeline import ledger, store, superseded
from pcprobe.pipeline.changes import record_changes
from pcprobe.pipeline.checks import Checks
from pcprobe.pipeline.clock import Clock
from pcprobe.pipeline.code import code_hash, git_state, is_costly, node_named, versions
from pcprobe.pipeline.formats import encode_outputs
from pcprobe.pipeline.job import Folder, Job, work_for
from pcprobe.pipeline.ledger import Entry, Ledger, result_event
from pcprobe.pipeline.receipts import Receipt, files_of, in_words, read_receipt, result_hash, setting_changes
from pcprobe.pipeline.registration import registered_hash
from pcprobe.pipeline.resume import ResumeFile, resume_file
from pcprobe.pipeline.review import machine_of
from pcprobe.progress import tell


class Call(NamedTuple):
    """What a job is told of the Snakemake call that started it."""

    folder: Folder
    name: str
    code_files: tuple[str, ...] = ()
    fixed_settings: Mapping[str, Any] = {}


def describe(job: Job, inputs: Mapping[str, str | None], code: str) -> dict[str, Any]:
    """The provenance that is known before the job runs."""
    machine = {"device": f"cpu ({platform.machine()})"}
    if "device" in job.options:
        machine = node_named(job.node).machine(job.options["device"])
    return {
        "format": FORMAT,
        "node": job.node,
        "settings": job.settings,
        "inputs": dict(inputs),
        "code": code,
        "versions": versions(),
        **machine,
        "threads": job.options.get("threads", 1),
    }


def receipt_for(
    job: Job, contents: Mapping[str, bytes], provenance: dict[str, Any], checks: Checks, clock: Clock
) -> Receipt:
    hashes = {key: hashlib.sha256(content).hexdigest() for key, content in contents.items()}
    receipt = provenance | {"outputs": hashes, "files": files_of(job), "git": git_state(), **clock.read()}
    return receipt | {"witness": checks.evidence(job)["witness"]}


def publish(job: Job, folder: Folder, contents: Mapping[str, bytes], receipt: Receipt) -> None:
    for key, name in job.outputs.items():
        write_atomically(folder / name, contents[key])
    write_atomically(folder / job.receipt, json_bytes(receipt))


def run_job(job: Job, call: Call, forced: bool = False) -> None:
    folder, checks = call.folder, Checks(call.folder, code_hash(call.code_files))
    inputs = {key: file_digest(folder / name) for key, name in job.inputs.items()}
    provenance = describe(job, inputs, checks.code)
    if not is_costly(job.node):
        work, clock = work_for(job, folder), Clock()
        payloads = node_named(job.node).build(work)
        if work.news:
            tell(work.news)
        provenance["facts"] = work.facts
        contents = encode_outputs(job, payloads, provenance)
        record_changes(job, contents, folder, call.name)
        receipt = receipt_for(job, contents, provenance, checks, clock)
        if not job.run and (own := _own_settings(job, call)):
            receipt["own_settings"] = own
        publish(job, folder, contents, receipt)
        return
    with run_lock(job, folder):
        past = Ledger(folder, about=job.run)
        stored = None if forced and not job.begins_run else stored_result(job, inputs, folder, past, checks)
        resume = resume_file(job, folder, provenance, checks)
        place, receipt = stored or _make(job, folder, resume, provenance, checks)
        _put_in_place(job, folder, place, receipt)
        resume.remove()  # Last, so that a kill at any point before costs nothing.


def _own_settings(job: Job, call: Call) -> list[str]:
    """Those that have the name of a setting of the plan, but a value that their rule chose."""
    return [key for key, value in job.settings.items() if call.fixed_settings.get(key, value) != value]


def run_lock(job: Job, folder: Folder) -> Any:
    """Held while a run is trained in its own folder, which `pcprobe train` could be writing to as well."""
    home = (folder / job.name).parent
    return locked(home, job.run) if job.run and job.begins_run and home.match(job.run) else nullcontext()


def stored_result(
    job: Job, inputs: Mapping[str, str | None], folder: Folder, past: Ledger, checks: Checks
) -> tuple[Path, Receipt] | None:
    """A result of this very work that the present code stands by: the run's own latest, if it has one."""
    own = [entry["checkpoint"] for entry in past.results(job.run or "")]
    request = past.request(job.run or "") if job.begins_run else None

    def recency(result: tuple[Path, Receipt]) -> int:
        return max((n for n, hash_ in enumerate(own) if hash_ == result_hash(result[1])), default=-1)

    results = store.results(folder, job.node, store.identity(job.node, job.settings, inputs))
    for place, receipt in sorted(results, key=recency, reverse=True):
        # A rerun takes only what was just made for the same request, by a condition that trains alike.
        if request and not _made_for(request, _origin(folder, receipt)):
            continue
        if checks.by_witness(job, receipt).verdict == "same" or checks.is_kept(job, receipt, past):
            return place, receipt
    return None


def _origin(folder: Folder, receipt: Receipt) -> Entry | None:
    """The entry that says how a result was made."""
    entries = Ledger(folder, about=result_hash(receipt)).entries
    return next((entry for entry in reversed(entries) if entry["event"] == "trained"), None)


def _made_for(request: Entry, origin: Entry | None) -> bool:
    return origin is not None and "call" in request and origin.get("request") == request["call"]


def _make(
    job: Job, folder: Folder, resume: ResumeFile, provenance: dict[str, Any], checks: Checks
) -> tuple[Path, Receipt]:
    work, past = work_for(job, folder), Ledger(folder, about=job.run)
    work.resume = resume
    work.resume.origin["plan"] = registered_hash(folder)
    payloads = node_named(job.node).build(work)
    provenance = provenance | {"facts": work.facts}
    contents = encode_outputs(job, payloads, provenance)
    receipt = receipt_for(job, contents, provenance, checks, work.resume.clock)
    if job.run and job.begins_run:
        present, request = past.result(job.run), past.request(job.run)
        if request or not present or present.get("attempt") != work.resume.origin["attempt"]:
            details = {"reason": _why(job, folder, past, receipt), "request": (request or {}).get("call")}
            details |= {"machine": machine_of(receipt), **work.resume.origin}
            ledger.append(folder, result_event("trained", job.run, receipt, **details))
    return store.put(folder, contents, receipt), receipt


def _why(job: Job, folder: Folder, past: Ledger, receipt: Receipt) -> str | None:
    """Why a run gets a new result. It names no path, since ledgers are published."""
    if request := past.request(job.run or ""):
        return request["reason"]
    if not past.result(job.run or ""):
        return None
    earlier = read_receipt(folder / job.receipt)
    if earlier and (changes := setting_changes(earlier["settings"], job.settings)):
        return f"the earlier result: made with other settings: {in_words(changes)}"
    if earlier and earlier["inputs"] != receipt["inputs"]:
        return "the data changed"
    if earlier and earlier["code"] != receipt["code"]:
        return f"the earlier result: the code of node {job.node} has changed"
    return "the earlier result was deleted or damaged"


def _put_in_place(job: Job, folder: Folder, place: Path, receipt: Receipt) -> None:
    if job.run and job.begins_run:
        _record_taking(job, job.run, folder, receipt)
        earlier = read_receipt(folder / job.receipt)
        if earlier and result_hash(earlier) != result_hash(receipt):
            superseded.keep_run(job, folder)
    for key, name in job.outputs.items():
        if not (place / key).is_file():
            raise InputError(f"{place / key} has gone; run the command again")
        copy_atomically(place / key, folder / name)
    copy_atomically(place / store.RECEIPT, folder / job.receipt)


def _record_taking(job: Job, run: str, folder: Folder, receipt: Receipt) -> None:
    """Say so in the ledger, if the run has taken an earlier result of its own, or another run's."""
    past, origin = Ledger(folder, about=run), _origin(folder, receipt)
    own = [entry["checkpoint"] for entry in past.results(run)]
    if not origin or (own[-1:] == [result_hash(receipt)] and not past.request(run)):
        return
    if result_hash(receipt) in own and not past.request(run):
        event = result_event("restored", run, receipt)
    else:
        event = result_event(
            "shared", run, receipt, source=origin["run"], reason=_why(job, folder, past, receipt)
        )
    ledger.append(folder, event | {"plan": origin["plan"], "machine": origin.get("machine")})
