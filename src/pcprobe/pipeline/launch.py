"""Start Snakemake on the workflow that ships with this package."""

import sys
from collections.abc import Iterable

from pcprobe.studies.loading import SHIPPED


def snakemake_command(arguments: Iterable[str]) -> list[str]:
    return [sys.executable, "-m", "snakemake", "--snakefile", str(SHIPPED / "Snakefile"), *arguments]
