"""The RGP study's figures."""

from typing import Any

import pandas as pd

from pcprobe.artefacts.job import Work
from pcprobe.rgp.report.figures import figures


def build(work: Work) -> dict[str, Any]:
    return figures(
        {name: pd.read_parquet(path) for name, path in work.inputs.items()}, work.settings["notice"]
    )
