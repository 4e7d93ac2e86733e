"""Numba's compiler, with a cache that cannot hold stale code.

Numba freezes the constants and functions that a compiled function reads, but notices an edit to its own file
only. Here an edit to any file in the same folder counts, so compiled code must read nothing from elsewhere.
"""

from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any
from uuid import uuid4

from numba import njit
from numba.core.caching import IndexDataCacheFile

from pcprobe.files import digest, file_digest


@cache
def _sources(folder: Path) -> str:
    return digest({path.name: file_digest(path) for path in folder.glob("*.py")})


class _CacheFile(IndexDataCacheFile):
    """Numba numbers its files and lists one before writing it, so a parallel job could load an older one."""

    def save(self, key: Any, data: Any) -> None:
        base = self._index_name.removesuffix("nbi")
        present = f"{base}{digest([self._source_stamp, self._version])[:8]}."
        for path in Path(self._cache_path).iterdir():
            if path.suffix == ".nbc" and path.name.startswith(base) and not path.name.startswith(present):
                path.unlink(missing_ok=True)
        name = f"{present}{uuid4().hex[:8]}.nbc"
        self._save_data(name, data)
        self._save_index(self._load_index() | {key: name})


def compiler(**options: Any) -> Callable[[Callable[..., Any]], Any]:
    """A decorator like `njit(cache=True, **options)`."""

    def compiled(function: Callable[..., Any]) -> Any:
        dispatcher = njit(**options)(function)
        with suppress(RuntimeError):  # With nowhere to write, each process compiles for itself.
            dispatcher.enable_caching()
            kept, stamp = dispatcher._cache, _sources(Path(function.__code__.co_filename).parent)
            kept._cache_file = _CacheFile(kept.cache_path, kept._impl.filename_base, stamp)
        return dispatcher

    return compiled
