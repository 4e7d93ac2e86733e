"""Find, merge and validate a study's settings."""

import re
from collections.abc import Iterable, Mapping
from functools import reduce
from pathlib import Path
from typing import Any

from pcprobe.errors import InputError
from pcprobe.pipeline.code import SHIPPED
from pcprobe.pipeline.job import Folder
from pcprobe.pipeline.study import BaseStudy, validated
from pcprobe.studies.networks.study import NetworkStudy
from pcprobe.studies.yaml_values import read_assignment, read_yaml


def find(name: str) -> Path:
    """A file under config/: the working folder's, else the one that ships with pcprobe."""
    own, shipped = Path("config", name), SHIPPED / "config" / name
    return shipped if shipped.exists() and not own.exists() else own


def merged(base: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    """Mappings merge key by key, `null` removes a key, and anything else replaces it."""
    result = dict(base)
    for key, value in changes.items():
        if isinstance(value, Mapping):
            result[key] = merged(base[key] if isinstance(base.get(key), Mapping) else {}, value)
        elif value is None and key in result:
            del result[key]
        else:
            result[key] = value
    return result


def _study_file(name: str, seen: tuple[str, ...] = ()) -> dict[str, Any]:
    if name in seen:
        raise InputError(f"extends: {' → '.join((*seen, name))} is a circle")
    file = "preregistration.yaml" if name == "preregistration" and seen else f"studies/{name}.yaml"
    if not re.fullmatch(r"[\w-]{1,100}", name) or not (path := find(file)).exists():
        known = {each.stem for root in (Path(), SHIPPED) for each in root.glob("config/studies/*.yaml")}
        key = "extends" if seen else "study"
        raise InputError(f"{key}: there is no study {name!r}; there are {', '.join(sorted(known))}")
    values = read_yaml(path)
    parent = values.pop("extends", None)
    return merged(_study_file(str(parent), (*seen, name)), values) if parent else values


def _refuse_overflow(value: Any, key: str = "") -> None:
    """Networks compute in float32, which ends at 3e38, and torch fails on a number that it cannot convert."""
    if isinstance(value, dict):
        for name, each in value.items():
            _refuse_overflow(each, f"{key}.{name}".lstrip("."))
    elif isinstance(value, list):
        for each in value:
            _refuse_overflow(each, key)
    elif isinstance(value, float) and abs(value) > 1e30:
        raise InputError(f"{key}: {value} is more than the limit of 1e30")


def from_config(overrides: Mapping[str, Any]) -> BaseStudy:
    """config/config.yaml, then `overrides`: `study` picks the file, and any other key changes it."""
    config = read_yaml(find("config.yaml"))
    name = str(overrides.get("study", config.get("study")))
    values = merged(merged(_study_file(name), config), overrides)
    values.pop("study", None)
    if name == "published" or "name" in values:
        raise InputError("name: a study is named by its file, and `published` is kept for bundles")
    study = validated(values | {"name": name})
    _refuse_overflow(study.plan())
    return study.with_files(folder_of(study))


def _combined(first: Mapping[str, Any], second: Mapping[str, Any]) -> dict[str, Any]:
    """Two sets of changes as one. Unlike `merged`, this keeps each `null`."""
    result = dict(first)
    for key, value in second.items():
        both_are_mappings = isinstance(value, Mapping) and isinstance(first.get(key), Mapping)
        result[key] = _combined(first[key], value) if both_are_mappings else value
    return result


def changes_of(assignments: Iterable[str] | None, files: Iterable[Path] = ()) -> dict[str, Any]:
    """What `--configfile FILE` and then `--config KEY=VALUE` ask for."""
    return reduce(_combined, [*map(read_yaml, files), *map(read_assignment, assignments or ())], {})


def from_options(
    study: str | None, assignments: Iterable[str] | None = None, given: Mapping[str, Any] | None = None
) -> BaseStudy:
    """The study that `--study` and `--config KEY=VALUE` describe, with the keys `given` by other options."""
    return from_config(changes_of(assignments) | dict(given or {}) | ({"study": study} if study else {}))


def network_study(
    name: str | None, assignments: Iterable[str] | None = None, given: Mapping[str, Any] | None = None
) -> NetworkStudy:
    study = from_options(name, assignments, given)
    if not isinstance(study, NetworkStudy):
        raise InputError(f"study {study.name} is of kind {study.kind}, which trains no networks")
    return study


def folder_of(study: BaseStudy) -> Folder:
    return Folder(Path("results", study.name), Path("reports", study.name), registration_of(study.name))


def registration_of(name: str) -> Path:
    return find(f"registrations/{name}.json")
