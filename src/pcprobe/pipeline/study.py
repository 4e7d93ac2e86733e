"""What every kind of study has."""

from abc import abstractmethod
from typing import Any, ClassVar

from pydantic import Field

from pcprobe.pipeline.job import Folder, Job
from pcprobe.settings import Count, Name, Settings


class BaseStudy(Settings):
    NOT_PLAN: ClassVar[set[str]] = {"name", "title", "notice", "threads", "device", "data_dir", "solver"}
    """Keys that say how or where the work is done, not what is tested."""

    name: Name
    kind: str = "probe"
    title: str
    notice: str | None = None
    """Printed on every report and figure."""
    threads: Count = Field(1, le=256)

    def with_files(self) -> "BaseStudy":
        """The study with what it takes from the user's files. A bundle's study has that already."""
        return self

    def plan(self) -> dict[str, Any]:
        """What `pcprobe register` freezes."""
        return self.plain(exclude=self.NOT_PLAN)

    def label(self) -> dict[str, Any]:
        """The settings that let a report or figure say whose it is."""
        return {"study": self.name, "notice": self.notice}

    @abstractmethod
    def jobs(self, folder: Folder) -> list[Job]:
        """Every job, each after those that it needs."""
