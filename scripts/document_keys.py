"""Write docs/keys.md from the studies' pydantic models: python scripts/document_keys.py

A key's description is the docstring under it, in the class that declares it.
"""

import ast
import inspect
import json
import re
from collections.abc import Iterator
from functools import cache
from importlib import import_module
from itertools import pairwise
from pathlib import Path
from typing import Any, get_args

from pcprobe.network.conditions import Condition
from pcprobe.pipeline.study import KINDS, BaseStudy
from pcprobe.settings import Settings
from pcprobe.studies.networks.study import NetworkStudy
from pcprobe.studies.probe.settings import RegisteredEvaluation

Model = type[Settings]

PAGE = Path(__file__).parents[1] / "docs/keys.md"
OPENING = """\
# Study keys

This is the reference of every key that a study file can have. [Configuration](configuration.md) says where
such files go, and how `extends` builds one on another. The [glossary](glossary.md) explains the terms.

Each table is one mapping of the file, and its heading is the path to it: `epochs` under `training` is written
`training: {epochs: 5}`. `<name>` stands for a name of yours, of lower-case letters, digits, `-` and `_`; a
hypothesis is named `h1`, `h2` and so on. A key with an empty default can be left out. A condition's `rule`
[fixes some of its other keys](learning.md#the-rules), and those cannot be changed.

<!-- Written by scripts/document_keys.py from the docstrings in src/. Edit those, and run it again. -->
"""
FILLED_IN = {
    Condition: {"alpha_disc", "alpha_gen", "momentum", "movement_clamp", "probe_steps", "readout", "scaling"},
    RegisteredEvaluation: {"registered_images"},
}
"""Keys that pydantic calls required, though a validator supplies them. Their descriptions say how."""
NOUNS = {"integer": "integer", "number": "number", "string": "text", "boolean": "`true` or `false`"}
SIGNS = {"exclusiveMinimum": ">", "minimum": "≥", "exclusiveMaximum": "<", "maximum": "≤"}
HUGE = 2**31
"""A bound of this size only keeps a number from overflowing, and is not shown."""


def keys(model: Model) -> list[str]:
    """A study's `name` comes from its file's, so it cannot be given."""
    return [key for key in model.model_fields if key != "name" or not issubclass(model, BaseStudy)]


def owner(model: Model, key: str) -> type:
    return next(each for each in model.__mro__ if key in inspect.get_annotations(each))


@cache
def docstrings(declarer: type) -> dict[str, str]:
    (definition,) = ast.parse(inspect.getsource(declarer)).body
    found = {}
    for statement, following in pairwise(definition.body):
        if isinstance(statement, ast.AnnAssign) and isinstance(following, ast.Expr):
            found[ast.unparse(statement.target)] = ast.literal_eval(following.value)
    return found


def markdown(docstring: str) -> str:
    return re.sub(r"docs/([\w-]+)\.md", r"[\1.md](\1.md)", " ".join(docstring.split()))


def description(model: Model, key: str) -> str:
    declarer = owner(model, key)
    if key not in docstrings(declarer):
        raise ValueError(f"{declarer.__module__}.{declarer.__name__}.{key} needs a docstring under it")
    return markdown(docstrings(declarer)[key])


def is_required(model: Model, key: str) -> bool:
    filled_in = any(key in names for base, names in FILLED_IN.items() if issubclass(model, base))
    return model.model_fields[key].is_required() and not filled_in


def literal(value: Any) -> str:
    return f"`{value if isinstance(value, str | Path) else json.dumps(value)}`"


def default(model: Model, key: str) -> str:
    field = model.model_fields[key]
    if field.is_required():
        return "**required**" if is_required(model, key) else "see meaning"
    value = field.get_default(call_default_factory=True)
    return "" if value is None or isinstance(value, Settings) else literal(value)


def allowed(schema: dict[str, Any]) -> str:
    """A JSON schema, in words."""
    if choices := schema.get("anyOf") or schema.get("oneOf"):
        return " or ".join(dict.fromkeys(allowed(each) for each in choices if each.get("type") != "null"))
    if "enum" in schema or "const" in schema:
        return ", ".join(map(literal, schema.get("enum") or [schema["const"]]))
    if "$ref" in schema or schema["type"] == "object":
        return "mapping"
    if schema["type"] == "array":
        item = schema.get("items") or schema["prefixItems"][0]
        return f"list{length(schema.get('minItems'), schema.get('maxItems'))}; each: {allowed(item)}"
    bounds = {name: schema[name] for name in SIGNS if abs(schema.get(name, HUGE)) < HUGE}
    if "minimum" in bounds:  # It narrows a type that is only said to be positive.
        bounds.pop("exclusiveMinimum", None)
    noun = "path" if schema.get("format") == "path" else NOUNS[schema["type"]]
    limits = " and ".join(f"{SIGNS[name]} {bound:g}" for name, bound in bounds.items())
    return f"{noun} {limits}".strip()


def length(least: int | None, most: int | None) -> str:
    if least and most:
        return f" of {least}" if least == most else f" of {least} to {most}"
    if least:
        return f" of {least} or more"
    return f" of up to {most}" if most else ""


def models_in(annotation: Any) -> Iterator[Model]:
    if inspect.isclass(annotation) and issubclass(annotation, Settings):
        yield annotation
    for argument in get_args(annotation):
        yield from models_in(argument)


@cache
def schemas(model: Model) -> dict[str, dict[str, Any]]:
    return model.model_json_schema()["properties"]


def sections() -> dict[Model, str]:
    """Each model's heading, in the page's order."""
    headings: dict[Model, str] = {}

    def add_parts(model: Model, path: str, kind: str | None) -> None:
        for key in keys(model):
            inner = f"{path}{key}.<name>" if "patternProperties" in schemas(model)[key] else f"{path}{key}"
            parts = list(models_in(model.model_fields[key].annotation))
            for part in parts:
                if part not in headings:
                    note = part.__name__ if len(parts) > 1 else kind
                    headings[part] = f"### `{inner}` ({note})" if note else f"### `{inner}`"
                    add_parts(part, f"{inner}.", kind)

    headings[BaseStudy] = "## Every study"
    headings[NetworkStudy] = "## Studies that train networks"
    add_parts(NetworkStudy, "", None)
    for kind, module in KINDS.items():
        study = import_module(module).Study
        headings[study] = f"## Kind `{kind}`"
        add_parts(study, "", kind)
    return headings


def link(text: str, heading: str) -> str:
    anchor = re.sub(r"[^\w -]", "", heading.lstrip("# ").lower()).replace(" ", "-")
    return f"[{text}](#{anchor})"


def row(model: Model, key: str, headings: dict[Model, str]) -> str:
    value = allowed(schemas(model)[key])
    parts = list(models_in(model.model_fields[key].annotation))
    if len(parts) == 1:
        value = link(value, headings[parts[0]])
    elif parts:
        value += ": " + ", ".join(link(part.__name__, headings[part]) for part in parts)
    meaning = description(model, key).replace("|", r"\|")
    if issubclass(model, BaseStudy) and key in model.NOT_PLAN:
        meaning += " It is no part of the registered plan."
    return f"| `{key}` | {value} | {default(model, key)} | {meaning} |"


def page() -> str:
    """A key that several mappings share is described in the first, and named in the others."""
    headings = sections()
    tops = [heading for heading in headings.values() if heading.startswith("## ")]
    blocks = [OPENING, "".join(f"- {link(heading.lstrip('# '), heading)}\n" for heading in tops)]
    described: dict[tuple[type, str], str] = {}
    for model, heading in headings.items():
        blocks.append(f"{heading}\n")
        if model.__doc__:
            blocks.append(f"{markdown(model.__doc__)}\n")
        rows, shared = [], {}
        for key in keys(model):
            first = described.setdefault((owner(model, key), key), heading)
            if first == heading:
                rows.append(row(model, key, headings))
            else:
                shared.setdefault(first, []).append(f"`{key}`")
        for first, names in shared.items():
            blocks.append(f"As under {link(first.lstrip('# '), first)}: {', '.join(names)}.\n")
        if rows:
            blocks.append("\n".join(["| Key | Value | Default | Meaning |", "|---|---|---|---|", *rows, ""]))
    return "\n".join(blocks)


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
