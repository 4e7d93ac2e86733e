"""Restore a bundle's runs, so that they need not be made again."""

from pcprobe.errors import InputError
from pcprobe.files import copy_atomically, file_digest, locked
from pcprobe.pipeline import ledger, store, superseded
from pcprobe.pipeline.bundle import Bundle
from pcprobe.pipeline.freshness import Freshness, serves
from pcprobe.pipeline.job import MANIFEST, Folder
from pcprobe.pipeline.ledger import Entry
from pcprobe.pipeline.receipts import in_words, setting_changes
from pcprobe.pipeline.study import BaseStudy, Run
from pcprobe.pipeline.upkeep import unrecorded_replicates

IMPORTED, PRESENT = "imported", "already here"


def import_runs(study: BaseStudy, folder: Folder, bundle: Bundle) -> dict[str, str]:
    """Restore the bundle's runs that `study` plans and lacks. Returns what became of each of its runs."""
    theirs = Freshness(bundle.study, bundle.folder)
    runs = [run for run, jobs in theirs.runs.items() if jobs]
    if faults := [fault for run in runs for fault in theirs.run_faults(run)]:
        raise InputError(f"nothing was imported: {faults[0]}")
    past = theirs.ledger.entries + unrecorded_replicates(bundle.folder, theirs.recorded)
    with locked(folder.results, f"study {study.name}"):
        ours, planned = Freshness(study, folder), {run.name: run for run in study.runs()}
        outcomes = {
            name: _obstacle(planned[name], theirs, ours, past)
            if name in planned
            else "not in this study's plan"
            for name in runs
        }
        taken = [name for name, obstacle in outcomes.items() if obstacle is None]
        for name in taken:
            _copy_run(name, theirs, ours)
        if taken:
            ledger.append(folder, *_entries(taken, outcomes, past, theirs, ours))
            if _is_same_study(ours, theirs):
                _note_tables(theirs, folder)
    return {name: obstacle or IMPORTED for name, obstacle in outcomes.items()}


def _is_same_study(ours: Freshness, theirs: Freshness) -> bool:
    """Another name alone must not shed the changes that are on record."""
    return ours.study.name == theirs.study.name or not setting_changes(theirs.study.plan(), ours.study.plan())


def _obstacle(run: Run, theirs: Freshness, ours: Freshness, past: list[Entry]) -> str | None:
    """Why the bundle's run is not imported."""
    wanted = ours.study.run_files(run, ours.folder, theirs.folder)
    first = next(iter(wanted))
    present = file_digest(ours.folder / first)
    was_cut_short = present == theirs.recorded_hash(first) and not ours.ledger.result(run.name)
    if ours.is_imported(run.name) or (present and not was_cut_short):
        return PRESENT
    for name, source in ours.study.shared_files().items():
        offered = theirs.study.shared_files().get(name)
        if changes := setting_changes(offered.settings if offered else {}, source.settings):
            return f"made with other settings ({name.partition('/')[2]}: {in_words(changes)})"
    for name, settings in wanted.items():
        receipt = theirs.receipt(theirs.maker[name]) if name in theirs.maker else None
        if not receipt:
            return f"without {name.rpartition('/')[2]}"
        if changes := serves(receipt["node"], receipt["settings"], settings):
            return f"made with other settings ({name.rpartition('/')[2]}: {in_words(changes)})"
    result = _result(run.name, past)
    if not result or result["checkpoint"] != theirs.recorded_hash(first):
        return "not in the bundle's ledger"
    return None


def _result(run: str, past: list[Entry]) -> Entry | None:
    return next((e for e in reversed(past) if e["run"] == run and e["event"] in ledger.RESULTS), None)


def _copy_run(run: str, theirs: Freshness, ours: Freshness) -> None:
    if (present := ours.first_job(run)) and ours.receipt(present):
        superseded.keep_run(present, ours.folder)
    for job in theirs.runs[run]:
        # The receipt comes last, so that a copy that is cut short vouches for nothing.
        for name in (*job.outputs.values(), job.receipt):
            if (theirs.folder / name).exists():
                copy_atomically(theirs.folder / name, ours.folder / name)
            else:
                (ours.folder / name).unlink(missing_ok=True)


def _entries(
    taken: list[str], outcomes: dict[str, str | None], past: list[Entry], theirs: Freshness, ours: Freshness
) -> list[Entry]:
    """The bundle's past comes with its runs, so that importing hides no rerun, nor a run left out."""

    def key(entry: Entry) -> tuple:
        return entry.get("time"), entry["event"], entry["run"], entry.get("checkpoint"), entry.get("file")

    def comes_along(entry: Entry) -> bool:
        run = entry["run"]
        if run is None:
            return entry["event"] == "changed" and is_same_study
        is_unused = run not in outcomes or run not in ours.planned
        return run in taken or (is_unused and not ours.ledger.by_run[run])

    is_same_study, seen = _is_same_study(ours, theirs), set(map(key, ours.ledger.entries))
    entries = [entry for entry in past if comes_along(entry) and key(entry) not in seen]
    sources = {name: job.settings for name, job in theirs.study.shared_files().items()}
    details = {"sources": sources, "bundle": file_digest(theirs.folder.results / MANIFEST)}
    for run in taken:
        first, result = theirs.first_job(run), _result(run, past) or {}
        receipt = (theirs.receipt(first) if first else None) or {}
        origin = {"weights": result["weights"], "plan": result["plan"]}
        entries.append(ledger.result_event(IMPORTED, run, receipt, **origin, **details))
    return entries


def _note_tables(theirs: Freshness, folder: Folder) -> None:
    """The bundle's verdicts existed, so a change to its numbers is a change after a verdict."""
    for job, receipt in theirs.recorded.items():
        for name in job.outputs.values() if not job.run else ():
            if (theirs.folder / name).exists():
                store.keep_table(folder, name, theirs.folder / name, receipt)
