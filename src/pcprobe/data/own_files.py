"""The files of a user's data set, and the hash that stands for them in the plan."""

import unicodedata
from pathlib import Path

from pcprobe.errors import InputError
from pcprobe.files import digest, file_digest

MAX_IMAGES = 300_000
PICTURES = {".bmp", ".gif", ".jpeg", ".jpg", ".jfif", ".pgm", ".png", ".ppm", ".tif", ".tiff", ".webp"}
UNREAD = {".avif", ".dcm", ".heic", ".heif", ".jp2", ".jxl", ".svg"}
"""Pictures that may not be readable. They are tried, so that none is left out in silence."""


def pictures(folder: Path) -> dict[str, Path]:
    """Every picture under `folder`, by its relative name. Hidden files and other kinds are passed over."""
    if not folder.is_dir():
        raise InputError(f"data_dir: {folder} is not a folder")
    found, waiting, seen = {}, [folder], set()
    while waiting:
        if (place := waiting.pop()).resolve() in seen:
            continue
        seen.add(place.resolve())
        for path in place.iterdir():
            if path.name.startswith(".") or path.name == "__MACOSX":
                continue
            if path.is_dir():
                waiting.append(path)
            elif path.suffix.lower() in PICTURES | UNREAD:
                found[unicodedata.normalize("NFC", path.relative_to(folder).as_posix())] = path
        if len(found) > MAX_IMAGES:
            raise InputError(f"data_dir: {folder} has more than the limit of {MAX_IMAGES:,} images")
    return dict(sorted(found.items()))


def fingerprint(source: str, place: Path) -> str:
    if source == "folder":
        return digest({name: file_digest(path) for name, path in pictures(place).items()})
    if not (found := file_digest(place)):
        raise InputError(f"data_dir: with the source npz it must name the file, and {place} is none")
    return found
