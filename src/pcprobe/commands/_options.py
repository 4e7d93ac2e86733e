"""Options that several commands share."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Option


class SolverChoice(StrEnum):
    fast = "fast"
    literal = "literal"


Study = Annotated[str | None, Option("--study", help="The study; by default, the one in config/config.yaml.")]
Protocol = Annotated[str, Option("--study", help="The study whose protocol is followed.")]
Config = Annotated[
    list[str] | None,
    Option("--config", metavar="KEY=VALUE", help="Change a key, as Snakemake's --config does. Repeatable."),
]
Condition = Annotated[str, Option(help="One of the study's, such as stdpc-ce, stdpc-mse or bpc.")]
Data = Annotated[Path | None, Option(help="The folder with the data set; by default, the study's data_dir.")]
Threads = Annotated[int | None, Option(min=1, max=256, help="By default 1. A run's bits depend on it.")]
Solver = Annotated[SolverChoice | None, Option(help="By default fast, checked against literal.")]
Alpha = Annotated[float | None, Option(help="The generative weight, in place of the study's.")]
Json = Annotated[bool, Option("--json", help="Print JSON.")]
