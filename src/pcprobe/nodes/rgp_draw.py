"""The RGP study's figures."""

from typing import Any

from pcprobe.artefacts.job import Work
from pcprobe.nodes._tables import input_tables
from pcprobe.rgp.report.figures import figures


def build(work: Work) -> dict[str, Any]:
    return figures(input_tables(work), work.settings["notice"])
