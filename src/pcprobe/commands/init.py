from typing import Annotated

from typer import Argument


def command(name: Annotated[str, Argument(help="Lower-case letters, digits, - and _.")]) -> None:
    """Write a commented study file to edit, register and run."""
    from pcprobe.pipeline.code import PACKAGE
    from pcprobe.studies.own_studies import write_study

    print(write_study(name, (PACKAGE / "studies/template.yaml").read_bytes()))
