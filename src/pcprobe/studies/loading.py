"""Find, merge and validate a study's settings."""

import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import yaml

from pcprobe.errors import InputError
from pcprobe.pipeline.code import SHIPPED
from pcprobe.pipeline.job import Folder
from pcprobe.pipeline.study import BaseStudy, validated
from pcprobe.studies.networks.study import NetworkStudy


class _Loader(yaml.SafeLoader):
    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> Any:
        seen = set()
        for key, _ in node.value:
            if str(key.value) in seen:
                raise yaml.MarkedYAMLError(problem=f"{key.value} is given twice", problem_mark=key.start_mark)
            seen.add(str(key.value))
        return super().construct_mapping(node, deep)


def _read(path: Path) -> dict[str, Any]:
    try:
        with path.open("rb") as file:
            values = yaml.load(file, _Loader) or {}
    except yaml.YAMLError as error:
        raise InputError(f"{path} is not valid YAML: {error}") from error
    if not isinstance(values, dict):
        raise InputError(f"{path} must hold `key: value` lines")
    return values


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
        elif value in (None, "null") and key in result:
            del result[key]
        else:
            result[key] = value
    return result


def _study_file(name: str, seen: tuple[str, ...] = ()) -> dict[str, Any]:
    if name in seen:
        raise InputError(f"extends: {' → '.join((*seen, name))} is a circle")
    path = find("preregistration.yaml" if name == "preregistration" and seen else f"studies/{name}.yaml")
    if not re.fullmatch(r"[\w-]+", name) or not path.exists():
        known = {each.stem for root in (Path(), SHIPPED) for each in root.glob("config/studies/*.yaml")}
        key = "extends" if seen else "study"
        raise InputError(f"{key}: there is no study {name!r}; there are {', '.join(sorted(known))}")
    values = _read(path)
    parent = values.pop("extends", None)
    return merged(_study_file(str(parent), (*seen, name)), values) if parent else values


def from_config(overrides: Mapping[str, Any]) -> BaseStudy:
    """config/config.yaml, then `overrides`: `study` picks the file, and any other key changes it."""
    config = _read(find("config.yaml"))
    name = str(overrides.get("study", config.get("study")))
    values = merged(merged(_study_file(name), config), overrides)
    values.pop("study", None)
    if name == "published" or "name" in values:
        raise InputError("name: a study is named by its file, and `published` is kept for bundles")
    return validated(values | {"name": name}).with_files()


def from_options(
    study: str | None, assignments: Iterable[str] | None = None, given: Mapping[str, Any] | None = None
) -> BaseStudy:
    """The study that `--study` and `--config KEY=VALUE` describe, with the keys `given` by other options."""
    overrides = {}
    if assignments:
        from snakemake.cli import parse_config

        try:
            overrides = parse_config(list(assignments))
        except ValueError as error:
            raise InputError(f"--config: {error}") from error
    return from_config(overrides | dict(given or {}) | ({"study": study} if study else {}))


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
