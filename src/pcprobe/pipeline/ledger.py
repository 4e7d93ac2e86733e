"""The append-only record of a study's runs and changes. Each line holds the hash of the line before it."""

import json
import os
from collections import defaultdict
from datetime import UTC, datetime
from typing import Any

from filelock import FileLock

from pcprobe.errors import InputError
from pcprobe.files import FORMAT, canonical, digest, require_format
from pcprobe.pipeline import version_1
from pcprobe.pipeline.job import Folder
from pcprobe.pipeline.receipts import Receipt, result_hash

NAME = "results/ledger.jsonl"
RESULTS = ("trained", "shared", "restored", "imported")
"""The events that put a run's result in place. docs/formats.md has the others."""

Entry = dict[str, Any]


def _seal(entry: Entry) -> str:
    return digest({key: value for key, value in entry.items() if key != "hash"})


def _whole_lines(content: bytes) -> bytes:
    """A last line that a kill or a full disk cut short was never written."""
    end = content.rfind(b"\n") + 1
    try:
        json.loads(content[end:])
    except ValueError:
        return content[:end]
    return content + b"\n"


def _lines_with(content: bytes, text: bytes) -> list[bytes]:
    lines, end = [], 0
    while (found := content.find(text, end)) >= 0:
        end = content.index(b"\n", found)
        lines.append(content[content.rfind(b"\n", 0, found) + 1 : end])
    return lines


class Ledger:
    def __init__(self, folder: Folder, about: str | None = None) -> None:
        """With `about`, only the lines that have that run, file or hash: all that a job has time to parse."""
        self.path = folder / NAME
        content = _whole_lines(self.path.read_bytes()) if self.path.exists() else b""
        self.entries: list[Entry] = []
        if about:
            self.entries = list(map(json.loads, _lines_with(content, canonical(about).encode())))
        else:
            self._verify(content)
        self.by_run: dict[str, list[Entry]] = defaultdict(list)
        for entry in self.entries:
            for run in entry.get("runs") or filter(None, [entry["run"]]):
                self.by_run[run].append(entry)

    def _verify(self, content: bytes) -> None:
        previous = None
        for number, line in enumerate(content.splitlines(), 1):
            if not line.strip():
                continue
            try:
                entry = json.loads(line)
                intact = entry["hash"] == _seal(entry) and entry["previous"] == previous
            except (ValueError, KeyError, TypeError):
                intact = False
            if not intact:
                raise InputError(f"{self.path} was altered at line {number}; restore it from a copy")
            require_format(entry, self.path)
            self.entries.append(entry)
            previous = entry["hash"]

    def results(self, run: str) -> list[Entry]:
        return [entry for entry in self.by_run.get(run, ()) if entry["event"] in RESULTS]

    def result(self, run: str) -> Entry | None:
        """The entry of the run's present result."""
        return next(reversed(self.results(run)), None)

    def request(self, run: str) -> Entry | None:
        """A rerun that was asked for and has not finished."""
        events = ("requested", "trained", "shared", "imported")
        asked = [entry for entry in self.by_run.get(run, ()) if entry["event"] in events]
        return asked[-1] if asked and asked[-1]["event"] == "requested" else None

    def kept(self, run: str, result: str) -> Entry | None:
        """The entry, if it still holds, that lets this result stand though the code does not reproduce it."""
        for entry in reversed(self.by_run.get(run, ())):
            if entry["event"] in ("kept", "checked") and entry.get("checkpoint", result) == result:
                if entry["event"] == "checked":
                    return None
                if "nodes" in entry:
                    return entry
                return entry | {"nodes": ["train"], "under": version_1.evidence("train", entry["under_code"])}
        return None

    def changes(self) -> list[Entry]:
        return [entry for entry in self.entries if entry["event"] == "changed"]


def append(folder: Folder, *events: Entry) -> None:
    """Each event has at least `event` and `run`."""
    if not events:
        return
    path = folder / NAME
    path.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(path.with_name(".ledger.lock")), path.open("a+b") as file:
        file.seek(0)
        stored = file.read()
        whole = _whole_lines(stored)
        last = whole.rstrip().rpartition(b"\n")[2]
        previous, lines = json.loads(last)["hash"] if last else None, [whole[len(stored) :]]
        for event in events:
            now = datetime.now(UTC).isoformat(timespec="seconds")
            entry = {"time": now} | event | {"format": FORMAT, "previous": previous}
            previous = _seal(entry)
            lines.append(canonical(entry | {"hash": previous}).encode() + b"\n")
        file.truncate(min(len(whole), len(stored)))
        file.write(b"".join(lines))
        file.flush()
        os.fsync(file.fileno())


def result_event(event: str, run: str, receipt: Receipt, **details: Any) -> Entry:
    checkpoint = result_hash(receipt)
    weights = receipt["facts"].get("weights", checkpoint)
    hashes = {"checkpoint": checkpoint, "weights": weights, "code": receipt["code"]}
    return {"event": event, "run": run} | hashes | details
