"""Numba's compiler, with a cache that cannot hold stale code.

Numba freezes the constants and functions that a compiled function reads, but notices an edit to its own file
only. Here an edit to any file in the same folder counts, so compiled code must read nothing from elsewhere.
"""

from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from numba import njit

from pcprobe.files import digest, file_digest


@cache
def _sources(folder: Path) -> str:
    return digest({path.name: file_digest(path) for path in folder.glob("*.py")})


def compiler(**options: Any) -> Callable[[Callable[..., Any]], Any]:
    """A decorator like `njit(cache=True, **options)`."""

    def compiled(function: Callable[..., Any]) -> Any:
        dispatcher = njit(**options)(function)
        with suppress(RuntimeError):  # With nowhere to write, each process compiles for itself.
            dispatcher.enable_caching()
            dispatcher._cache._cache_file._source_stamp = _sources(Path(function.__code__.co_filename).parent)
        return dispatcher

    return compiled
