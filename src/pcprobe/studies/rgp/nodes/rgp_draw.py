"""The RGP study's figures."""

from typing import Any

from pcprobe.pipeline.inputs import input_tables
from pcprobe.pipeline.job import Work
from pcprobe.studies.rgp.report.figures import figures


def build(work: Work) -> dict[str, Any]:
    drawn = figures(input_tables(work), work.settings["notice"])
    return drawn | {f"{name}.pdf": figure for name, figure in drawn.items()}
