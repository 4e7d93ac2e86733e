"""When a table is made again: keep the earlier one, and say in the ledger if its numbers have changed."""

from collections.abc import Mapping
from pathlib import Path

from pcprobe.files import copy_atomically, write_atomically
from pcprobe.pipeline import ledger, store, superseded
from pcprobe.pipeline.job import REVIEW, Folder, Job
from pcprobe.pipeline.ledger import Ledger


def _differences(earlier: Path, content: bytes) -> list:
    from pcprobe.pipeline.numbers import compare  # It needs pandas, which most first builds can do without.

    stored = earlier.read_bytes()
    return [] if stored == content else compare(stored, content, earlier.suffix, may_grow=True)


def _is_as_at_first(name: str, content: bytes, folder: Folder) -> bool:
    """Whether a table is back to the numbers that it had before its first recorded change."""
    changes = Ledger(folder, about=name).changes()
    if not changes or not (first := folder / changes[0]["kept"]).exists():
        return False
    return not any(difference.is_number for difference in _differences(first, content))


def record_changes(job: Job, contents: Mapping[str, bytes], folder: Folder, call: str) -> None:
    # The review, and the reports that carry it, only repeat numbers that are followed elsewhere.
    is_followed = REVIEW not in (job.name, *job.inputs.values())
    for key, name in job.outputs.items():
        if not name.endswith(store.NUMERIC):
            continue
        latest = store.latest_table(folder, name)
        if differences := _differences(latest, contents[key]) if latest.exists() else []:
            first, kept = differences[0], superseded.analysis_name(call, name)
            copy_atomically(latest, folder / kept)
            if first.is_number and is_followed and store.verdict_existed(folder):
                what = f"{first.where} was {first.old!s:.60}, and is now {first.new!s:.60}"
                undone = _is_as_at_first(name, contents[key], folder)
                event = {"event": "changed", "run": None, "file": name, "what": what}
                ledger.append(folder, event | {"kept": kept, "undone": undone})
        write_atomically(latest, contents[key])
