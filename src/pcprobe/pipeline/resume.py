"""The state of an unfinished run."""

import json
import uuid
import zlib
from pathlib import Path
from typing import Any

from safetensors.numpy import save

from pcprobe.errors import InputError
from pcprobe.files import FORMAT, canonical, write_atomically
from pcprobe.pipeline.clock import Clock
from pcprobe.pipeline.formats import KEY, embedded, read_arrays

Arrays = dict[str, Any]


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


def furthest(folder: Path, tag: str) -> dict[str, Any] | None:
    """The header of the most advanced state whose stamp begins with `tag`."""
    headers = filter(None, map(_header, folder.glob(f".resume-{tag}*.safetensors")))
    return max(headers, key=lambda header: header["position"]["step"], default=None)


class ResumeFile:
    """Named after `stamp`, a hash of all that decides the run's bits, so other settings never touch it."""

    def __init__(self, folder: Path, stamp: str) -> None:
        self.path, self.stamp = folder / f".resume-{stamp[:16]}.safetensors", stamp
        self.clock = Clock()
        self.origin: dict[str, Any] = {"attempt": uuid.uuid4().hex[:12]}
        """What held at the run's first step, however often it is resumed."""

    def save(self, now: Arrays, epoch_start: Arrays, position: dict[str, Any], total: int) -> None:
        arrays = {f"now/{name}": value for name, value in now.items()}
        if epoch_start is not now:
            arrays |= {f"start/{name}": value for name, value in epoch_start.items()}
        header = {"format": FORMAT, "stamp": self.stamp, "position": position, "total": total}
        header |= {"origin": self.origin, **self.clock.read(), "checksum": _checksum(arrays, position)}
        # Not sorted, as provenance is: the order of the history's keys is that of its columns.
        write_atomically(self.path, save(arrays, {KEY: json.dumps(header)}))

    def load(self) -> tuple[tuple[Arrays, Arrays], dict[str, Any]] | None:
        """The tensors now and at the start of the epoch, and the position; None without an intact state."""
        header = _header(self.path)
        if not header or header["stamp"] != self.stamp:
            return None
        arrays = read_arrays(self.path)
        if _checksum(arrays, header["position"]) != header["checksum"]:
            return None
        self.clock.add(header)
        self.origin = header["origin"]
        now, start = (
            {name.removeprefix(prefix): value for name, value in arrays.items() if name.startswith(prefix)}
            for prefix in ("now/", "start/")
        )
        return (now, start or now), header["position"]
