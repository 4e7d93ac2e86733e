"""The verdict on each claim made for the RGP."""

from typing import Any

from pcprobe.pipeline.job import Work
from pcprobe.studies.rgp.report.aims import aims
from pcprobe.studies.rgp.report.claims import claims


def build(work: Work) -> dict[str, Any]:
    tables, rules = work.tables(), work.settings["rules"]
    return {
        "verdicts": work.settings | {"claims": claims(tables, rules), "aims": aims(tables["peers"], rules)}
    }
