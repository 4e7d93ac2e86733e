import os

from typer import Context

CONTEXT = {"allow_extra_args": True, "ignore_unknown_options": True}


def command(context: Context) -> None:
    """Run the workflow in this folder. Arguments go to Snakemake: `pcprobe run --cores 2 reports/h1.json`."""
    from pcprobe.engine.launch import snakemake_command

    arguments = snakemake_command(context.args)
    os.execv(arguments[0], arguments)
