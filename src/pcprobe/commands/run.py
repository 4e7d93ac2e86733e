import os
from typing import Annotated

from typer import Context, Option

CONTEXT = {"allow_extra_args": True, "ignore_unknown_options": True}


def command(
    context: Context,
    slurm: Annotated[
        bool, Option("--slurm", help="Submit the runs with the packaged Slurm profile.")
    ] = False,
) -> None:
    """Run the workflow in this folder. Arguments go to Snakemake: `pcprobe run --cores 2 reports/h1.json`."""
    from pcprobe.pipeline.code import SHIPPED
    from pcprobe.pipeline.processes import snakemake_command, snakemake_environment
    from pcprobe.pipeline.terminal import COMPACT

    profile = [f"--profile={SHIPPED / 'profiles/slurm'}"] if slurm else []
    arguments = snakemake_command([*profile, *context.args])
    os.execve(arguments[0], arguments, snakemake_environment() | {COMPACT: "1"})
