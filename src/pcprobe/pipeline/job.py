"""A job, the folder that it writes to, and what its node is given."""

from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import Any, Literal

from pcprobe.errors import InputError
from pcprobe.files import read_json, require_format


@dataclass(frozen=True, eq=False)
class Job:
    """One call of `pcprobe.nodes.<node>.build`. Files are named `results/…` or `reports/…`; see `Folder`."""

    node: str
    outputs: dict[str, str]
    inputs: dict[str, str] = field(default_factory=dict)
    settings: dict[str, Any] = field(default_factory=dict)
    """JSON. With the inputs and the code, all that decides the outputs."""
    options: dict[str, Any] = field(default_factory=dict)
    """What may change without making the outputs stale."""
    after: tuple[str, ...] = ()
    """Files whose content reaches the job through `settings`, so that only the value counts."""
    run: str | None = None
    """The training run that the job belongs to, as its folder under `results/`."""
    replay: Literal["always", "deep", "never"] = "always"
    """When the audit builds the outputs again to compare them."""
    withheld: tuple[str, ...] = ()
    """Outputs that a bundle names by hash only."""

    @property
    def name(self) -> str:
        return next(iter(self.outputs.values()))

    @property
    def receipt(self) -> str:
        path = PurePosixPath(self.name)
        return str(path.parent / "provenance" / f"{path.stem}.json")

    @property
    def shared(self) -> list[str]:
        """The outputs that a bundle has."""
        return [name for key, name in self.outputs.items() if key not in self.withheld]

    @property
    def needs(self) -> list[str]:
        return [*self.inputs.values(), *self.after]


@dataclass(frozen=True)
class Folder:
    """Where a study's files are. In a bundle, results and reports share one directory."""

    results: Path
    reports: Path
    registration: Path | None = None
    bundle: bool = False

    def __truediv__(self, name: str) -> Path:
        top, _, rest = name.partition("/")
        return {"results": self.results, "reports": self.reports}[top] / rest

    def receipt(self, job: Job) -> dict[str, Any] | None:
        return read_receipt(self / job.receipt)


RECEIPT = {"node": str, "code": str, "device": str, "threads": int} | dict.fromkeys(
    ("settings", "inputs", "versions", "facts", "outputs"), dict
)


def read_receipt(path: Path) -> dict[str, Any] | None:
    """None if it is absent or damaged. One from a later release is an error: it must not be replaced."""
    try:
        receipt = read_json(path)
    except (FileNotFoundError, InputError):
        return None
    if not isinstance(receipt, dict):
        return None
    require_format(receipt, path)
    return receipt if all(isinstance(receipt.get(key), kind) for key, kind in RECEIPT.items()) else None


@dataclass
class Work:
    """The argument of a node's `build`, which returns a payload for each of the job's outputs."""

    name: str
    settings: dict[str, Any]
    inputs: dict[str, Path]
    options: dict[str, Any] = field(default_factory=dict)
    facts: dict[str, Any] = field(default_factory=dict)
    """Filled in by the node, and stored in the provenance."""
    resume: Any = None
    """A `ResumeFile`, for training."""
