"""A paper's published figures and its plan, for the studies that replicate it."""

from functools import cache
from pathlib import Path
from typing import Any

import yaml

from pcprobe.files import read_json
from pcprobe.pipeline.code import SHIPPED
from pcprobe.pipeline.receipts import setting_changes


@cache
def published(path: Path) -> dict[str, Any]:
    return yaml.load(path.read_bytes(), getattr(yaml, "CSafeLoader", yaml.SafeLoader))


def departures(plan: dict[str, Any], papers_study: str) -> set[str]:
    """The top-level keys in which a plan is not the one that the paper's study was first registered with."""
    registration = read_json(SHIPPED / f"config/registrations/{papers_study}.json")
    while registration["amends"]:
        registration = registration["amends"]["registration"]
    return {key.partition(".")[0] for key, _, _ in setting_changes(registration["plan"], plan)}
