"""One replicate of the RGP study's `depth` experiment."""

from typing import Any

from pcprobe.pipeline.job import Work
from pcprobe.studies.rgp.experiments.depth import run


def build(work: Work) -> dict[str, Any]:
    return {"table": run(**work.settings)}
