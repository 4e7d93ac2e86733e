"""Fetch an official file, or say which file to put where."""

import hashlib
import urllib.request
from http.client import HTTPException
from pathlib import Path

from pcprobe.errors import InputError
from pcprobe.files import write_atomically
from pcprobe.progress import Progress


def _download(url: str) -> bytes:
    content, report = bytearray(), Progress(url, "bytes")
    with urllib.request.urlopen(url, timeout=30) as response:
        while block := response.read(2**20):
            content += block
            report(len(content), int(response.headers.get("Content-Length", len(content))))
    return bytes(content)


def official(url: str, md5: str, path: Path) -> bytes:
    """The content of `path`, which is downloaded if it is not there."""
    remedy = f"Download {url} and put it at {path}, or set the data folder to one that has the data set"
    present = path.exists()
    try:
        content = path.read_bytes() if present else _download(url)
    except (OSError, HTTPException) as error:
        raise InputError(f"{path} is missing and could not be fetched ({error}). {remedy}") from error
    if hashlib.md5(content).hexdigest() != md5:
        raise InputError(
            f"{path if present else url} is damaged: its checksum is not the official one. {remedy}"
        )
    if not present:
        write_atomically(path, content)
    return content
