"""Have torchvision fetch an official file, or say which file to put where."""

import socket
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from http.client import HTTPException
from pathlib import Path
from tempfile import TemporaryDirectory

from filelock import FileLock

from pcprobe.errors import InputError

TIMEOUT = 30


@contextmanager
def _staging(beside: Path) -> Iterator[Path]:
    """torchvision writes in place, so an interruption would leave half a file under the final name."""
    beside.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=f".{beside.name}.", dir=beside.parent) as folder:
        yield Path(folder)


def _download(url: str, md5: str, path: Path) -> None:
    from torchvision.datasets.utils import download_url

    # torchvision sets no timeout, and would wait for ever on a node whose packets are dropped.
    before = socket.getdefaulttimeout()
    socket.setdefaulttimeout(TIMEOUT)
    try:
        with _staging(path) as folder:
            download_url(url, folder, path.name, md5)
            (folder / path.name).replace(path)
    finally:
        socket.setdefaulttimeout(before)


def official(mirrors: Sequence[str], md5: str, path: Path) -> Path:
    """`path`, once it has the official checksum. If it is not there, the first URL that works gives it."""
    from torchvision.datasets.utils import check_integrity

    remedy = (
        f"Download {mirrors[0]} and put it at {path}, or set the data folder to one that has the data set"
    )
    if path.exists():
        if not check_integrity(path, md5):
            raise InputError(f"{path} is damaged: its checksum is not the official one. {remedy}")
        return path
    failures = []
    for url in mirrors:
        try:
            _download(url, md5, path)
            return path
        except (OSError, HTTPException, RuntimeError) as error:
            failures.append(str(error))
    raise InputError(f"{path} is missing and could not be fetched ({'; '.join(failures)}). {remedy}")


def unpacked(url: str, md5: str, archive: Path, name: str) -> Path:
    """The official archive's folder `name`, beside it."""
    target = archive.with_name(name)
    if any(target.glob("*")):
        return target
    from torchvision.datasets.utils import extract_archive

    archive.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(archive.with_name(".download.lock")):
        if not any(target.glob("*")):
            with _staging(target) as folder:
                extract_archive(official([url], md5, archive), folder)
                (folder / name).replace(target)
    return target
