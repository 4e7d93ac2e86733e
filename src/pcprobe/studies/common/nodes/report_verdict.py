"""A verdict, with the review that says whether it is confirmatory."""

from typing import Any

from pcprobe.files import read_json
from pcprobe.pipeline.job import Work
from pcprobe.pipeline.review import reviewed


def build(work: Work) -> dict[str, Any]:
    return {"report": reviewed(read_json(work.inputs["verdict"]), read_json(work.inputs["review"]))}
