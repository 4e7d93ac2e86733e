"""A witness is the outcome of a miniature of a job, in a few numbers.

A receipt stores one. If changed code still gives the same witness, the finished work stands.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np

Witness = dict[str, dict[str, Any]]
"""The name of each trial, such as `fast in float32`, and what `trial` made of its outcome."""
PROJECTIONS = (1.0, 2**0.5, 5**0.5)


def _sketch(values: Any) -> list[float]:
    """An array's length as a vector, and its projections on a few fixed directions."""
    flat = np.nan_to_num(np.asarray(values, np.float64).ravel(), nan=0, posinf=0, neginf=0)
    directions = np.cos(np.outer(PROJECTIONS, np.arange(1, len(flat) + 1) ** 2))
    return [float(f"{value:.11g}") for value in (np.linalg.norm(flat), *directions @ flat)]


def trial(arrays: Mapping[str, Any], tolerance: float, floor: float = 0) -> dict[str, Any]:
    """Each array may differ by `tolerance` times its length, or times `floor` if that is more."""
    sketches = {name: _sketch(values) for name, values in arrays.items()}
    return {"tolerance": tolerance, "floor": floor, "sketches": sketches}


def numeric_columns(table: Any) -> dict[str, Any]:
    return dict(table.select_dtypes(["number", "bool"]).items())


def disagreement(stored: Witness, present: Witness) -> str | None:
    """The first way in which `present` does not reproduce `stored`. It may have more in it."""
    for title, old in stored.items():
        if title not in present:
            return f"its trial “{title}” can no longer be made"
        new = present[title]
        for name, before in old["sketches"].items():
            if (after := new["sketches"].get(name)) is None:
                return f"{title}, there is no longer a {name}"
            scale = max(before[0], after[0], new["floor"])
            if (gap := np.abs(np.subtract(before, after)).max()) > new["tolerance"] * scale:
                return f"{title}, {name} differs by {gap / scale:.1g} of its size"
    return None
