"""When a table is made again: keep the earlier one, and say in the ledger if its numbers have changed."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from pcprobe.files import copy_atomically, file_digest, write_atomically
from pcprobe.pipeline import ledger, store, superseded
from pcprobe.pipeline.job import REVIEW, Folder, Job
from pcprobe.pipeline.ledger import Ledger

if TYPE_CHECKING:
    from pcprobe.pipeline.numbers import Difference


def _differences(earlier: Path, content: bytes) -> list["Difference"]:
    from pcprobe.pipeline.numbers import compare  # It needs pandas, which most first builds can do without.

    stored = earlier.read_bytes()
    return [] if stored == content else compare(stored, content, earlier.suffix, may_grow=True)


def _is_as_before(name: str, content: bytes, folder: Folder) -> bool:
    """Whether a table is back to rows and numbers that it had while no change of it was on record."""
    from pcprobe.pipeline.numbers import ROWS

    return any(
        not any(each.is_number or each.where == ROWS for each in _differences(path, content))
        for path in store.unchanged_tables(folder, name).glob("[!.]*")
    )


def record_changes(job: Job, contents: Mapping[str, bytes], folder: Folder, call: str) -> None:
    # The review, and the reports that carry it, only repeat numbers that are followed elsewhere.
    is_followed = REVIEW not in (job.name, *job.inputs.values()) and store.verdict_existed(folder)
    for key, name in job.outputs.items():
        if not name.endswith(store.NUMERIC):
            continue
        latest = store.latest_table(folder, name)
        if differences := _differences(latest, contents[key]) if latest.exists() else []:
            kept = superseded.analysis_name(call, name)
            copy_atomically(latest, folder / kept)
            if is_followed:
                _follow(name, contents[key], differences[0], kept, folder)
        write_atomically(latest, contents[key])


def _follow(name: str, content: bytes, first: "Difference", kept: str, folder: Folder) -> None:
    changes, earlier = Ledger(folder, about=name).changes(), folder / kept
    is_changed = bool(changes) and not changes[-1]["undone"]
    if not is_changed:
        copy = store.unchanged_tables(folder, name) / f"{file_digest(earlier):.12}{earlier.suffix}"
        copy_atomically(earlier, copy)
    undone = _is_as_before(name, content, folder)
    if first.is_number or (is_changed and undone):
        what = f"{first.where} was {first.old!s:.60}, and is now {first.new!s:.60}"
        event = {"event": "changed", "run": None, "file": name, "what": what}
        ledger.append(folder, event | {"kept": kept, "undone": undone})
