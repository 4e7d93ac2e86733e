"""What the pipeline asks of every kind of study. Its jobs are not here: the rules in workflow/ state them."""

import re
from abc import abstractmethod
from collections.abc import Iterator, Mapping
from importlib import import_module
from typing import Any, ClassVar, NamedTuple

from pydantic import Field, ValidationError

from pcprobe.errors import InputError
from pcprobe.pipeline.job import Folder, Job
from pcprobe.settings import Count, Name, Settings

KINDS = {
    "probe": "pcprobe.studies.probe.study",
    "six-conditions": "pcprobe.studies.six_conditions.study",
    "rgp": "pcprobe.studies.rgp.study",
}
"""Each of these modules has a class `Study`."""


class Run(NamedTuple):
    """One costly repetition: a network's training and evaluation, or a replicate of an experiment."""

    name: str
    condition: str
    seed: int
    alpha: float | None = None
    """The α_gen of a calibration run."""

    def file(self, name: str) -> str:
        return f"results/{self.name}/{name}"


class BaseStudy(Settings):
    NOT_PLAN: ClassVar[set[str]] = {"name", "title", "notice", "threads", "device", "data_dir", "solver"}
    """Keys that say how or where the work is done, not what is tested."""
    PAGE: ClassVar[str] = "reports/index.html"
    """The study is finished when this and its verdicts are up to date."""

    name: Name
    kind: str = "probe"
    """What the study does: `probe`, `six-conditions` or `rgp`. It decides which other keys there are."""
    title: str
    """The study's name in its reports."""
    notice: str | None = None
    """A caution that is printed on every report and figure."""
    threads: Count = Field(1, le=256)
    """Threads for each run. A run's bits depend on this, but not on `--cores` or on what runs beside it."""

    def with_files(self, folder: Folder) -> "BaseStudy":
        """The study with what it takes from the user's files. A bundle's study has that already."""
        return self

    def plan(self) -> dict[str, Any]:
        """What `pcprobe register` freezes."""
        return self.plain(exclude=self.NOT_PLAN)

    def label(self) -> dict[str, Any]:
        """The settings that let a report or figure say whose it is."""
        return {"study": self.name, "notice": self.notice}

    def code_files(self) -> list[str]:
        """The user's own files that count as the study's code."""
        return []

    @abstractmethod
    def runs(self) -> list[Run]:
        """Every run that the plan asks for."""

    @abstractmethod
    def run_files(self, run: Run, *folders: Folder) -> dict[str, dict[str, Any]]:
        """The files of a finished run, its first job's first, each with the settings that the plan gives it.

        A setting that depends on earlier results, as a calibrated α does, is from the first folder with it.
        """

    def shared_files(self) -> dict[str, Job]:
        """What runs read from outside themselves: the settings and options of each such file, by its name."""
        return {}

    @abstractmethod
    def fixed_settings(self) -> dict[str, Any]:
        """Settings that the plan fixes for whichever later job takes them."""

    @abstractmethod
    def summaries(self) -> dict[str, list[Run]]:
        """The tables through which runs reach the verdicts, each with the runs that it must be made from."""

    @abstractmethod
    def verdict_files(self) -> list[str]:
        """The reports that hold the verdicts."""

    @abstractmethod
    def verdict_lines(self, folder: Folder) -> Iterator[tuple[str, str]]:
        """The name and the verdict of each hypothesis, from the reports in `folder`."""

    def final_files(self) -> list[str]:
        return [*self.verdict_files(), self.PAGE]

    def decisions(self) -> list[str]:
        """The files by which some runs decide the settings of others."""
        return []

    def score_lines(self, folder: Folder, run: Run) -> Iterator[tuple[str, str]]:
        """What `pcprobe rerun` shows of one run."""
        return iter(())


def explained(error: ValidationError) -> str:
    lines = []
    for each in error.errors():
        cause = "unknown key" if each["type"] == "extra_forbidden" else each["msg"]
        key = ".".join(str(part) for part in each["loc"] if not re.search(r"\[.*\]", str(part)))
        cause = cause.removeprefix("Value error, ")
        lines.append(f"{key}: {cause}" if key else cause)
    return "; ".join(lines)


def validated(values: Mapping[str, Any]) -> BaseStudy:
    kind = str(values.get("kind", "probe"))
    if kind not in KINDS:
        raise InputError(f"kind: {kind!r} is not one of {', '.join(KINDS)}")
    try:
        return import_module(KINDS[kind]).Study.model_validate(values)
    except ValidationError as error:
        raise InputError(f"study {values.get('name')} is not valid: {explained(error)}") from None
