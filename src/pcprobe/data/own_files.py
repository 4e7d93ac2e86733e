"""The pictures in a user's folder: those that the study uses, and those that it passes over."""

import unicodedata
from pathlib import Path
from typing import NamedTuple

from pcprobe.data.layout import Layout, guessed_layout, named_layout
from pcprobe.data.settings import MAX_IMAGES, Data
from pcprobe.errors import InputError

PICTURES = {".bmp", ".gif", ".jpeg", ".jpg", ".jfif", ".pgm", ".png", ".ppm", ".tif", ".tiff", ".webp"}
UNREAD = {".avif", ".dcm", ".heic", ".heif", ".jp2", ".jxl", ".svg"}
"""Pictures that may not be readable. They are tried, so that none is left out in silence."""


class Picture(NamedTuple):
    path: Path
    class_name: str
    tested: bool


class Listing(NamedTuple):
    """Files are keyed and sorted by their names under the folder."""

    layout: Layout
    used: dict[str, Picture]
    passed_over: dict[str, Path]
    other_files: list[str]
    """What is not a picture, by its suffix."""


def pictures_under(folder: Path) -> tuple[dict[str, Path], list[str]]:
    """The pictures under `folder`, and the other files' names. Hidden files are in neither."""
    if not folder.is_dir():
        raise InputError(f"data_dir: {folder} is not a folder")
    pictures, others, waiting, seen = {}, [], [folder], set()
    while waiting:
        if (place := waiting.pop()).resolve() in seen:
            continue
        seen.add(place.resolve())
        for path in place.iterdir():
            if path.name.startswith(".") or path.name == "__MACOSX":
                continue
            name = unicodedata.normalize("NFC", path.relative_to(folder).as_posix())
            if path.is_dir():
                waiting.append(path)
            elif path.suffix.lower() in PICTURES | UNREAD:
                pictures[name] = path
            else:
                others.append(name)
        if len(pictures) > MAX_IMAGES:
            raise InputError(f"data_dir: {folder} has more than the limit of {MAX_IMAGES:,} images")
    return dict(sorted(pictures.items())), others


def holds_images(source: str, place: Path) -> bool:
    """Being there is not enough: the default `data_dir` may well exist, for the public data sets."""
    return place.is_file() if source == "npz" else place.is_dir() and bool(pictures_under(place)[0])


def listing(data: Data, folder: Path) -> Listing:
    pictures, others = pictures_under(folder)
    if not pictures:
        raise InputError(f"data_dir: {folder} holds no pictures ({', '.join(sorted(PICTURES))})")
    parts = [tuple(name.split("/")) for name in pictures]
    if data.train_folders:
        layout = named_layout(data.train_folders, data.test_folders, parts)
    else:
        layout = guessed_layout(parts)
    used, passed_over = {}, {}
    for (name, path), place in zip(pictures.items(), map(layout.place, parts), strict=True):
        if place:
            used[name] = Picture(path, *place)
        else:
            passed_over[name] = path
    return Listing(layout, used, passed_over, others)
