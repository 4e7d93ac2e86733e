"""One replicate of the RGP study's `spectrum` experiment."""

from typing import Any

from pcprobe.pipeline.job import Work
from pcprobe.studies.rgp.experiments.spectrum import run


def build(work: Work) -> dict[str, Any]:
    return {"table": run(**work.settings)}
