"""Start a study file in the working folder, from the template or from a bundle."""

import re
from collections.abc import Iterator
from pathlib import Path

from pcprobe.errors import InputError
from pcprobe.files import copy_atomically, write_atomically
from pcprobe.pipeline.bundle import Bundle
from pcprobe.settings import NAME
from pcprobe.studies.loading import find, registration_of
from pcprobe.studies.yaml_values import yaml_bytes


def write_study(name: str, content: bytes) -> str:
    """Write the file, and select it unless another study is selected. Returns what to tell the user."""
    if not re.fullmatch(NAME, name) or name in ("published", "preregistration"):
        raise InputError(f"{name!r} cannot name a study: use lower-case letters, digits, - and _")
    if (path := find(f"studies/{name}.yaml")).exists():
        raise InputError(f"there is already a study {name}, in {path}")
    write_atomically(path, content)
    if (selection := Path("config/config.yaml")).exists():
        return f"Wrote {path}. To select it, set `study: {name}` in {selection}."
    selection.write_text(f'study: "{name}"\n')
    return f"Wrote {path}, and selected it in {selection}."


def adopt(bundle: Bundle) -> Iterator[str]:
    """Take over a bundle's study file and registration, if there are none. Yields what to say."""
    name, registration = bundle.study.name, bundle.folder.registration
    if not find(f"studies/{name}.yaml").exists():
        # Where its author ran it is no part of the study.
        values = bundle.study.plain(exclude={"name", "data_dir", "device", "threads"}, exclude_none=True)
        yield write_study(name, yaml_bytes(values))
        if files := bundle.study.code_files():
            yield f"It names its author's code ({', '.join(files)}). Read it before you make new runs."
    if registration and registration.exists() and not registration_of(name).exists():
        copy_atomically(registration, registration_of(name))
