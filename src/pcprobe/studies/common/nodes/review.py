"""Say how the study has departed from its registered plan."""

from typing import Any

from pcprobe.pipeline.job import Work
from pcprobe.pipeline.review import review


def build(work: Work) -> dict[str, Any]:
    return {"review": review(work.folder, **work.settings)}
