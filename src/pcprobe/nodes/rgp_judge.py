"""The verdict on each claim made for the RGP."""

from typing import Any

import pandas as pd

from pcprobe.artefacts.job import Work
from pcprobe.rgp.report.aims import aims
from pcprobe.rgp.report.claims import claims


def build(work: Work) -> dict[str, Any]:
    tables, rules = (
        {name: pd.read_parquet(path) for name, path in work.inputs.items()},
        work.settings["rules"],
    )
    return {
        "verdicts": work.settings | {"claims": claims(tables, rules), "aims": aims(tables["peers"], rules)}
    }
