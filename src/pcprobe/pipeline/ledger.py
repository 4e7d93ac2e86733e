"""The append-only record of every training run. Each line holds the hash of the line before it."""

import json
from collections import defaultdict
from datetime import UTC, datetime
from typing import Any

from filelock import FileLock

from pcprobe.errors import InputError
from pcprobe.files import FORMAT, canonical, digest, require_format, write_atomically
from pcprobe.pipeline.job import Folder

NAME = "results/ledger.jsonl"
RESULTS = ("trained", "restored", "imported")
"""The events that put a result in place. The others are `requested` and `kept`."""

Entry = dict[str, Any]


def _seal(entry: Entry) -> str:
    return digest({key: value for key, value in entry.items() if key != "hash"})


class Ledger:
    def __init__(self, folder: Folder) -> None:
        self.path = folder / NAME
        self._read()

    def _read(self) -> None:
        self.entries: list[Entry] = []
        self.by_run: dict[str, list[Entry]] = defaultdict(list)
        for number, line in enumerate(self.path.read_bytes().splitlines() if self.path.exists() else (), 1):
            if not line.strip():
                continue
            try:
                entry = json.loads(line)
                intact = entry["hash"] == _seal(entry) and entry["previous"] == self.head
            except (ValueError, KeyError, TypeError):
                intact = False
            if not intact:
                raise InputError(f"{self.path} was altered at line {number}; restore it from a copy")
            require_format(entry, self.path)
            self.entries.append(entry)
            self.by_run[entry["run"]].append(entry)

    @property
    def head(self) -> str | None:
        return self.entries[-1]["hash"] if self.entries else None

    def append(self, *events: Entry) -> None:
        """Add all of the events or none. Each has at least `event` and `run`."""
        self.path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(self.path.with_name(".ledger.lock")):
            self._read()
            for event in events:
                now = datetime.now(UTC).isoformat(timespec="seconds")
                entry = {"time": now} | event | {"format": FORMAT, "previous": self.head}
                self.entries.append(entry | {"hash": _seal(entry)})
            write_atomically(self.path, "".join(canonical(entry) + "\n" for entry in self.entries).encode())
            self._read()

    def results(self, run: str) -> list[Entry]:
        return [entry for entry in self.by_run.get(run, ()) if entry["event"] in RESULTS]

    def result(self, run: str) -> Entry | None:
        """The entry of the run's present result."""
        return next(reversed(self.results(run)), None)

    def request(self, run: str) -> Entry | None:
        """A rerun that was asked for and has not finished."""
        asked = [entry for entry in self.by_run[run] if entry["event"] in ("requested", "trained")]
        return asked[-1] if asked and asked[-1]["event"] == "requested" else None

    def keeps(self, run: str, checkpoint: str, code: str) -> bool:
        """Whether this checkpoint was declared to stand although the training code is now `code`."""
        wanted = {"event": "kept", "checkpoint": checkpoint, "under_code": code}
        return any(wanted.items() <= entry.items() for entry in self.by_run[run])


def result_event(event: str, run: str, receipt: dict[str, Any], **details: Any) -> Entry:
    return {
        "event": event,
        "run": run,
        "checkpoint": receipt["outputs"]["checkpoint"],
        "weights": receipt["facts"]["weights"],
        "code": receipt["code"],
        **details,
    }
