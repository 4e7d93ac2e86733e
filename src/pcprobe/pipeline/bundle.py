"""A bundle: a study's tables, reports and receipts in one folder, without its images or labels."""

import re
from pathlib import Path
from typing import Any, NamedTuple

from pcprobe.errors import InputError
from pcprobe.files import file_digest, read_json, require_format
from pcprobe.pipeline.first_defaults import filled
from pcprobe.pipeline.job import MANIFEST, Folder
from pcprobe.pipeline.study import BaseStudy, validated
from pcprobe.pipeline.superseded import visible

_LIKE_A_RESULT = re.compile(
    r"(.*/)?(h\d+\.json|provenance/.*|.*\.(parquet|safetensors))|(runs|calibration)/.*"
)
"""Any other unlisted file is its owner's, and so is a folder that the manifest does not use."""


class Bundle(NamedTuple):
    study: BaseStudy
    folder: Folder
    manifest: dict[str, Any]
    faults: list[tuple[Path, str]]
    """Each file that is not as the manifest says."""


def bundle_folder(root: Path) -> Folder:
    return Folder(root, root, root / "registration.json", bundle=True)


def contents(root: Path) -> dict[str, str | None]:
    paths = (path for path in visible(root) if path != root / MANIFEST)
    return {path.relative_to(root).as_posix(): file_digest(path) for path in paths}


def _study(stored: dict[str, Any]) -> BaseStudy:
    """With the defaults of the day that it was stored."""
    like = validated(stored).plain(exclude={"data_dir"})
    return validated(filled(stored, like))


def open_bundle(root: Path) -> Bundle:
    if not (root / MANIFEST).is_file():
        raise InputError(
            f"{root} is not a bundle: it has no {MANIFEST}. For a study of your own, use --study"
        )
    manifest = read_json(root / MANIFEST)
    require_format(manifest, root / MANIFEST)
    if not all(isinstance(manifest.get(key), dict) for key in ("study", "files")):
        raise InputError(f"{root / MANIFEST} is damaged: it must have `study` and `files`")
    listed, found, faults = manifest["files"], contents(root), []
    folders = {"runs", "calibration", *(name.partition("/")[0] for name in listed)}
    for name in listed | found:
        is_among_results = "/" not in name or name.partition("/")[0] in folders
        if name not in found:
            faults.append((root / name, "deleted: the manifest lists it"))
        elif name in listed and listed[name] != found[name]:
            faults.append((root / name, "edited, truncated or swapped: its hash is not the manifest's"))
        elif name not in listed and is_among_results and _LIKE_A_RESULT.fullmatch(name):
            faults.append((root / name, "an extra file, which the manifest does not list"))
    return Bundle(_study(manifest["study"]), bundle_folder(root), manifest, faults)
