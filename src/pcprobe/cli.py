"""The `pcprobe` command."""

import sys
from importlib import import_module

import typer

from pcprobe.errors import InputError

COMMANDS = ("register", "train", "evaluate", "score")

app = typer.Typer(
    add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None
)


@app.callback()
def _about() -> None:
    """Reproduce and audit the K-way energy probe study."""


for _name in COMMANDS:
    app.command(_name)(import_module(f"pcprobe.commands.{_name}").command)


def main() -> None:
    try:
        app()
    except (InputError, OSError) as error:
        sys.exit(f"pcprobe: {error}")
