"""The state of an unfinished run."""

import json
import uuid
import zlib
from contextlib import suppress
from pathlib import Path
from typing import Any

from safetensors.numpy import save

from pcprobe.errors import InputError
from pcprobe.files import FORMAT, canonical, digest, write_atomically
from pcprobe.pipeline import version_1
from pcprobe.pipeline.checks import Checks
from pcprobe.pipeline.clock import Clock
from pcprobe.pipeline.formats import KEY, embedded, read_arrays
from pcprobe.pipeline.job import Folder, Job
from pcprobe.pipeline.store import identity

Arrays = dict[str, Any]
Header = dict[str, Any]


def _checksum(arrays: Arrays, position: dict[str, Any]) -> int:
    value = zlib.crc32(canonical(position).encode())
    for name in sorted(arrays):
        value = zlib.crc32(arrays[name], value)
    return value


def _header(path: Path) -> dict[str, Any] | None:
    try:
        return embedded(path)
    except (FileNotFoundError, InputError):
        return None


def saved_states(job: Job, folder: Folder, inputs: dict[str, Any], checks: Checks) -> dict[Path, Header]:
    """The states of this work that the present code would also have reached, the furthest first."""
    home, found = (folder / job.name).parent, {}
    released = version_1.evidence("train", version_1.recorded()["train"]["code"])
    for tag in (identity(job.node, job.settings, inputs)[:8], version_1.resume_tag(job.settings, inputs)):
        for path in home.glob(f".resume-{tag}*.safetensors"):
            header = _header(path)
            if header and checks.by_witness(job, header.get("evidence", released)).verdict == "same":
                found[path] = header
    return dict(sorted(found.items(), key=lambda item: -item[1]["position"]["step"]))


def seconds_and_share(home: Path) -> tuple[float, float] | None:
    """The time that the run in this folder had taken at its latest save, and how much of it that was."""
    with suppress(FileNotFoundError, ValueError):
        header = _header(max(home.glob(".resume-*.safetensors"), key=lambda path: path.stat().st_mtime))
        if header and header["position"]["step"]:
            return header["seconds"], header["position"]["step"] / header["total"]
    return None


def resume_file(job: Job, folder: Folder, provenance: dict[str, Any], checks: Checks) -> "ResumeFile":
    """It carries on from a state by other code, if that behaves alike, but not from another machine's."""
    machine = [provenance["device"], provenance["threads"]]
    stamp = identity(job.node, job.settings, provenance["inputs"])[:8] + digest([machine, checks.code])
    resume = ResumeFile((folder / job.name).parent, stamp)
    resume.about = {"evidence": checks.evidence(job), "machine": machine}
    states = saved_states(job, folder, provenance["inputs"], checks)
    resume.sources = [path for path, header in states.items() if header.get("machine", machine) == machine]
    return resume


class ResumeFile:
    """Named after `stamp`, a hash of all that decides the run's bits, so other settings never touch it."""

    def __init__(self, folder: Path, stamp: str) -> None:
        self.path = folder / f".resume-{stamp[:16]}.safetensors"
        self.sources = [self.path]
        """The states that it may start from, the best first."""
        self.clock = Clock()
        self.origin: dict[str, Any] = {"attempt": uuid.uuid4().hex[:12]}
        """What held at the run's first step, however often it is resumed."""
        self.about: dict[str, Any] = {}

    def save(self, now: Arrays, epoch_start: Arrays, position: dict[str, Any], total: int) -> None:
        arrays = {f"now/{name}": value for name, value in now.items()}
        if epoch_start is not now:
            arrays |= {f"start/{name}": value for name, value in epoch_start.items()}
        header = {"format": FORMAT, "position": position, "total": total, **self.about}
        header |= {"origin": self.origin, **self.clock.read(), "checksum": _checksum(arrays, position)}
        # Not sorted, as provenance is: the order of the history's keys is that of its columns.
        write_atomically(self.path, save(arrays, {KEY: json.dumps(header)}))

    def load(self) -> tuple[tuple[Arrays, Arrays], dict[str, Any]] | None:
        """The tensors now and at the start of the epoch, and the position; None without an intact state."""
        for path in self.sources:
            header = _header(path)
            if header and _checksum(arrays := read_arrays(path), header["position"]) == header["checksum"]:
                break
        else:
            return None
        self.clock.add(header)
        self.origin = header["origin"]
        now, start = (
            {name.removeprefix(prefix): value for name, value in arrays.items() if name.startswith(prefix)}
            for prefix in ("now/", "start/")
        )
        return (now, start or now), header["position"]

    def remove(self) -> None:
        """Once the run is finished: its states, and the halves of writes of them that were killed."""
        for path in (self.path, *self.sources, *self.path.parent.glob("..resume-*.partial")):
            path.unlink(missing_ok=True)
