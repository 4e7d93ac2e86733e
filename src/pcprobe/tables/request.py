"""What the user of `pcprobe score` says about a file."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from pcprobe.confidence.outputs import Kind


@dataclass(frozen=True, kw_only=True)
class Request:
    """Each field is the option of that name, as it was typed."""

    path: Path
    sheet: str | None = None
    confidence: Sequence[str] = ()
    correct: Sequence[str] = ()
    stimulus: str | None = None
    response: str | None = None
    labels: str | None = None
    classes: Sequence[str] = ()
    energies: Sequence[str] = ()
    kind: Kind | None = None
    unfamiliar: str | None = None
    by: Sequence[str] = ()
    scale: Sequence[str] = ()
    drop_missing: bool = False
    missing: Sequence[str] = ()
