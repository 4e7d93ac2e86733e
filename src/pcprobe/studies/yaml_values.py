"""Study files and `--config` assignments, read as YAML 1.2."""

import io
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.nodes import MappingNode, Node, ScalarNode

from pcprobe.errors import InputError

TEXT_KEYS = ("study", "extends", "title", "notice", "data_dir")
"""Their values are text, even if they look like numbers."""
MAX_VALUES = 100_000
TAG = "tag:yaml.org,2002:"


def _is_text(node: Node) -> bool:
    """ruamel.yaml keeps these from YAML 1.1: dates, numbers with underscores, and a meaning for `=`."""
    kind = str(node.tag).removeprefix(TAG)
    return kind in ("timestamp", "value") or (kind in ("int", "float") and "_" in node.value)


def _mark_text(root: Node) -> None:
    """Also refuses repeated keys, which the library lets pass in a mapping that has a `<<`."""
    waiting, count = [root], 0
    while waiting:
        node = waiting.pop()
        if (count := count + 1) > MAX_VALUES:
            raise ValueError(f"with its aliases written out, it has more than {MAX_VALUES:,} values")
        if isinstance(node, ScalarNode):
            if _is_text(node):
                node.tag = TAG + "str"
        elif isinstance(node, MappingNode):
            seen = set()
            for key, value in node.value:
                line = key.start_mark.line + 1
                if not isinstance(key, ScalarNode):
                    raise ValueError(f"the key on line {line} is not a name")
                if key.value in seen:
                    raise ValueError(f"{key.value} is given twice, the second time on line {line}")
                seen.add(key.value)
                if key.value != "<<":
                    key.tag = TAG + "str"
                if key.value in TEXT_KEYS and isinstance(value, ScalarNode) and value.tag != TAG + "null":
                    value.tag = TAG + "str"
                waiting.append(value)
        else:
            waiting += node.value


def _parsed(source: Path | str, name: str) -> Any:
    yaml = YAML(typ="safe", pure=True)
    try:
        root = yaml.compose(source)
        if root is None:
            return None
        _mark_text(root)
        return yaml.constructor.construct_document(root)
    except Exception as error:  # The library lets errors of many types through, as for `!!int ten`.
        raise InputError(f"{name} is not valid YAML: {error}") from error


def read_yaml(path: Path) -> dict[str, Any]:
    values = _parsed(path, str(path))
    if not isinstance(values, dict | None):
        raise InputError(f"{path} must hold `key: value` lines")
    return values or {}


def yaml_bytes(values: dict[str, Any]) -> bytes:
    """What `read_yaml` reads back as `values`."""
    yaml, buffer = YAML(typ="safe", pure=True), io.BytesIO()
    yaml.default_flow_style = False
    yaml.representer.sort_base_mapping_type_on_output = False
    yaml.dump(values, buffer)
    return buffer.getvalue()


def read_assignment(assignment: str) -> dict[str, Any]:
    """`KEY=VALUE`. Text needs no quotes, whatever it holds."""
    key, equals, value = assignment.partition("=")
    if not (key and equals):
        raise InputError(f"--config: {assignment!r} is not of the form KEY=VALUE")
    quoted = value.startswith(('"', "'")) and value.endswith(value[0])
    if key in TEXT_KEYS and value not in ("", "null") and not quoted:
        return {key: value}
    return {key: _parsed(value, f"--config {key}")}
