"""Which code is running. Its hash is only a shortcut: while that is unchanged, there is nothing to check."""

import platform
import subprocess
from collections.abc import Iterable
from functools import cache
from importlib import import_module
from importlib.metadata import version
from pathlib import Path
from typing import Any

from pcprobe.errors import InputError
from pcprobe.files import digest, file_digest

PACKAGE = Path(__file__).parents[1]
SHIPPED = PACKAGE / "shipped" if (PACKAGE / "shipped").is_dir() else PACKAGE.parents[1]
"""The folder with the Snakefile: inside the package in a wheel, else the checkout."""
LIBRARIES = (
    *("arviz-stats", "gpytorch", "matplotlib", "numba", "numpy", "pandas", "pillow", "pyarrow"),
    *("scikit-learn", "scipy", "torch", "torchvision"),
)


@cache
def versions() -> dict[str, str]:
    return {"python": platform.python_version()} | {name: version(name) for name in ("pcprobe", *LIBRARIES)}


@cache
def sources() -> dict[str, str | None]:
    """The hash of every file in the package, as it was when first asked for."""
    names = {path.relative_to(PACKAGE): path for path in PACKAGE.rglob("[!.]*.*")}
    return {
        name.as_posix(): file_digest(path)
        for name, path in names.items()
        if "__pycache__" not in name.parts and name.parts[0] != "shipped"
    }


def code_hash(own_files: Iterable[str] = ()) -> str:
    """Of the package, the numerical libraries' versions, and the user's files that a study lists."""
    return digest([sources(), versions(), {name: file_digest(Path(name)) for name in own_files}])


@cache
def git_state() -> dict[str, Any] | None:
    """The commit of the working folder, and whether its tracked files were as committed."""
    try:
        commit, changes = (
            subprocess.run(["git", *words], capture_output=True, text=True, check=True).stdout.strip()
            for words in (["rev-parse", "HEAD"], ["--no-optional-locks", "status", "--porcelain", "-uno"])
        )
    except (OSError, subprocess.CalledProcessError):
        return None
    return {"commit": commit, "clean": not changes}


@cache
def node_modules() -> dict[str, str]:
    """Each node's module, by the name that receipts know it by. No other code is ever run for a receipt."""
    paths = PACKAGE.glob("studies/*/nodes/[!_]*.py")
    return {path.stem: f"pcprobe.studies.{path.parts[-3]}.nodes.{path.stem}" for path in paths}


def node_named(name: str) -> Any:
    if name not in node_modules():
        raise InputError(f"this version of pcprobe has no node {name}")
    return import_module(node_modules()[name])


def is_costly(name: str) -> bool:
    """Whether a node's results are checked by a witness, because making them again would take too long."""
    return getattr(node_named(name), "COSTLY", False)
