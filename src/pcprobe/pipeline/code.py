"""The hash of the code that a node runs."""

import ast
from functools import cache
from importlib.util import resolve_name
from pathlib import Path
from typing import Any

from pcprobe.files import digest

PACKAGE = Path(__file__).parents[1]
PLUMBING = ("pipeline", "files", "errors", "progress")
"""These move values about without changing them, and settings are hashed by value."""


def _skeleton(node: Any) -> Any:
    """A syntax tree without docstrings, and without the empty fields that vary between Python versions."""
    if isinstance(node, list):
        prose = (isinstance(each, ast.Expr) and isinstance(each.value, ast.Constant) for each in node)
        return [_skeleton(each) for each, skip in zip(node, prose, strict=True) if not skip]
    if isinstance(node, ast.Constant) or not isinstance(node, ast.AST):
        return ascii(getattr(node, "value", node))
    fields = ((name, value) for name, value in ast.iter_fields(node) if value is not None and value != [])
    return [type(node).__name__, {name: _skeleton(value) for name, value in fields}]


@cache
def _module(name: str) -> tuple[str, list[str]] | None:
    """A module's hash and what it imports from this package, or None if `name` is not a hashed module."""
    parts = name.split(".")
    base = PACKAGE.joinpath(*parts[1:])
    path = base / "__init__.py" if base.is_dir() else base.with_suffix(".py")
    if parts[0] != "pcprobe" or len(parts) == 1 or parts[1] in PLUMBING:
        return None
    # Listing the folder keeps an imported class apart from a module of that name where case is ignored.
    if not path.parent.is_dir() or path not in path.parent.iterdir():
        return None
    tree, imported = ast.parse(path.read_bytes(), str(path)), [".".join(parts[:-1])]
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            imported += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            package = name if base.is_dir() else ".".join(parts[:-1])
            module = resolve_name("." * node.level + (node.module or ""), package)
            imported += [module, *(f"{module}.{alias.name}" for alias in node.names)]
    return digest(_skeleton(tree)), imported


@cache
def node_module(node: str) -> str:
    (path,) = PACKAGE.glob(f"studies/*/nodes/{node}.py")
    return f"pcprobe.studies.{path.parts[-3]}.nodes.{node}"


@cache
def modules_of(node: str) -> dict[str, str]:
    """The hash of each module that a node imports, directly or not."""
    found, waiting = {}, [node_module(node)]
    while waiting:
        if (name := waiting.pop()) not in found and (module := _module(name)):
            found[name] = module[0]
            waiting += module[1]
    return found


def code_hash(node: str) -> str:
    """Comments, docstrings and layout do not count."""
    return digest(modules_of(node))
