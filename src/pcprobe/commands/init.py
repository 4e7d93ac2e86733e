import re
from pathlib import Path
from typing import Annotated

from typer import Argument

from pcprobe.errors import InputError


def command(name: Annotated[str, Argument(help="Lower-case letters, digits, - and _.")]) -> None:
    """Write a commented study file to edit, register and run."""
    from pcprobe.pipeline.code import PACKAGE
    from pcprobe.settings import NAME
    from pcprobe.studies.loading import find

    if not re.fullmatch(NAME, name) or name in ("published", "preregistration"):
        raise InputError(f"{name!r} cannot name a study: use lower-case letters, digits, - and _")
    if (taken := find(f"studies/{name}.yaml")).exists():
        raise InputError(f"there is already a study {name}, in {taken}")
    taken.parent.mkdir(parents=True, exist_ok=True)
    taken.write_bytes((PACKAGE / "studies/template.yaml").read_bytes())
    if (selection := Path("config/config.yaml")).exists():
        print(f"Wrote {taken}. To select it, set `study: {name}` in {selection}.")
    else:
        selection.write_text(f'study: "{name}"\n')
        print(f"Wrote {taken}, and selected it in {selection}.")
