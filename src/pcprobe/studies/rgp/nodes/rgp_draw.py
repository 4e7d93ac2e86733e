"""The RGP study's figures."""

from typing import Any

from pcprobe.pipeline.inputs import input_tables
from pcprobe.pipeline.job import Work
from pcprobe.studies.rgp.report.figures import figures


def build(work: Work) -> dict[str, Any]:
    return figures(input_tables(work), work.settings["notice"])
