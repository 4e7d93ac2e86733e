"""A job, the folder that it writes to, and what its node is given."""

import re
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pandas as pd

DATA = "results/data.safetensors"
TEST_SETS = "results/test-sets/data.safetensors"
IMAGES = (DATA, TEST_SETS)
"""These are identified by their content alone, and are made again only from sources that are at hand."""
REVIEW = "results/review.json"
MANIFEST = "manifest.json"
"""The file that makes a folder a bundle."""
TESTS = "results/tests"
"""The folder of the verdicts as they are decided, before the review is added to make reports of them."""
WITHHELD = (
    "data.safetensors",
    "classes.parquet",
    "origins.parquet",
    "sample.png",
    "checkpoint.safetensors",
    "evaluation.parquet",
)
"""Files that a bundle names by hash only, because they are large or hold images, labels or file names."""

_RUN = re.compile(r"results/(?:((?:runs|calibration)/[^/]+/seed-\d+)/[^/]+|(\w+/replicate-\d+)\.parquet)")


def run_of(name: str) -> str | None:
    """The run that a file belongs to, such as `runs/bpc/seed-6` or `depth/replicate-0`."""
    match = _RUN.fullmatch(name)
    return match[1] or match[2] if match else None


def is_withheld(name: str) -> bool:
    return name.rpartition("/")[2] in WITHHELD


def receipt_name(name: str) -> str:
    """Where the receipt is of the job whose first output is `name`."""
    path = PurePosixPath(name)
    return f"{path.parent}/provenance/{path.stem}.json"


@dataclass(frozen=True, eq=False)
class Job:
    """One call of a node's `build`, as a rule asks for it or as a receipt recalls it.

    Files are named `results/…` or `reports/…`; see `Folder`.
    """

    node: str
    outputs: dict[str, str]
    inputs: dict[str, str] = field(default_factory=dict)
    settings: dict[str, Any] = field(default_factory=dict)
    """JSON. With the inputs and what the code does, all that decides the outputs."""
    options: dict[str, Any] = field(default_factory=dict)
    """What may change without making the outputs stale."""
    after: tuple[str, ...] = ()
    """Files that must be up to date first, but that the node does not read."""

    @property
    def name(self) -> str:
        return next(iter(self.outputs.values()))

    @property
    def receipt(self) -> str:
        return receipt_name(self.name)

    @cached_property
    def run(self) -> str | None:
        return run_of(self.name)

    @cached_property
    def begins_run(self) -> bool:
        """Whether this is the job of a run that the ledger records, such as its training."""
        return self.run is not None and self.run not in map(run_of, self.inputs.values())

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


@dataclass
class Work:
    """The argument of a node's `build`, which returns a payload for each of the job's outputs."""

    name: str
    settings: dict[str, Any]
    inputs: dict[str, Path]
    options: dict[str, Any] = field(default_factory=dict)
    facts: dict[str, Any] = field(default_factory=dict)
    """Filled in by the node, and stored in the provenance."""
    news: str = ""
    """What the node has to tell the user. It is printed when the job runs, and not when it is checked."""
    resume: Any = None
    """A `ResumeFile`, for training."""
    folder: Any = None
    """The study's `Folder`, for the few nodes that use a file which is no input, such as the ledger."""

    def table(self, name: str) -> "pd.DataFrame":
        import pandas as pd  # Not at the top, since a dry run does without it.

        return pd.read_parquet(self.inputs[name])

    def tables(self) -> dict[str, "pd.DataFrame"]:
        return {name: self.table(name) for name, path in self.inputs.items() if path.suffix == ".parquet"}

    def figures(self) -> dict[str, bytes]:
        """The inputs that are figures, by the names of their files."""
        return {p.name: p.read_bytes() for p in self.inputs.values() if p.suffix in (".png", ".pdf")}


def work_for(job: Job, folder: Folder) -> Work:
    inputs = {key: folder / name for key, name in job.inputs.items()}
    return Work(job.run or job.name, job.settings, inputs, job.options, folder=folder)
