"""One replicate of the RGP study's `surprise` experiment."""

from typing import Any

from pcprobe.artefacts.job import Work
from pcprobe.rgp.experiments.surprise import run


def build(work: Work) -> dict[str, Any]:
    return {"table": run(**work.settings)}
