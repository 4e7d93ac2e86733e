"""Hashes, strict JSON and writes that are whole or absent."""

import hashlib
import json
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from pcprobe.errors import InputError

FORMAT = 2
"""The version of every stored format. Earlier ones are read too; see docs/formats.md."""


def canonical(value: Any) -> str:
    return json.dumps(value, sort_keys=True, separators=(",", ":"), allow_nan=False)


def digest(value: Any) -> str:
    return hashlib.sha256(canonical(value).encode()).hexdigest()


def arrays_digest(arrays: Mapping[str, Any]) -> str:
    return digest({name: hashlib.sha256(array).hexdigest() for name, array in arrays.items()})


def file_digest(path: Path) -> str | None:
    """SHA-256, or None if there is no such file."""
    if not path.is_file():
        return None
    info = path.stat()
    # Timestamps are too coarse to tell quick rewrites apart, so only large files are remembered by them.
    read = _file_digest if info.st_size > 2**22 else _file_digest.__wrapped__
    return read(path, info.st_dev, info.st_ino, info.st_size, info.st_ctime_ns)


@lru_cache(maxsize=4096)
def _file_digest(path: Path, *_version: int) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def write_atomically(path: Path, content: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.{os.getpid()}.partial")
    try:
        with partial.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from error
    finally:
        partial.unlink(missing_ok=True)


def copy_atomically(source: Path, target: Path) -> None:
    write_atomically(target, source.read_bytes())


def json_bytes(value: Any) -> bytes:
    return (json.dumps(value, indent=2, allow_nan=False, ensure_ascii=False) + "\n").encode()


def read_json(path: Path) -> Any:
    try:
        return json.loads(path.read_bytes())
    except ValueError as error:
        raise InputError(f"{path} is not valid JSON: {error}") from error


def require_format(record: Any, path: Path) -> None:
    found = record.get("format") if isinstance(record, dict) else None
    if found not in range(1, FORMAT + 1):
        raise InputError(f"{path} has format {found}, and this version of pcprobe reads up to {FORMAT}")


def differences(old: Any, new: Any, key: str = "") -> Iterator[tuple[str, Any, Any]]:
    """(dotted key, old, new) wherever two JSON values differ."""
    if isinstance(old, dict) and isinstance(new, dict):
        for name in old | new:
            yield from differences(old.get(name), new.get(name), f"{key}.{name}".lstrip("."))
    elif old != new:
        yield key, old, new


@contextmanager
def locked(folder: Path, what: str, wait: float = 3) -> Iterator[None]:
    """Be the only writer of `folder`. The system releases the lock if the process dies."""
    folder.mkdir(parents=True, exist_ok=True)
    try:
        held = FileLock(folder / ".lock", thread_local=False).acquire(timeout=wait)
    except Timeout:
        raise InputError(f"another process is writing {what}; wait for it to finish, or stop it") from None
    with held:
        yield
