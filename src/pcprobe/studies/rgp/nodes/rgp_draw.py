"""The RGP study's figures."""

from typing import Any

from pcprobe.pipeline.job import Work
from pcprobe.studies.rgp.report.figures import figures


def build(work: Work) -> dict[str, Any]:
    drawn = figures(work.tables(), work.settings["notice"])
    return drawn | {f"{name}.pdf": figure for name, figure in drawn.items()}
