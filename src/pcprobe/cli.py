"""The `pcprobe` command."""

import atexit
import gc
import sys
from importlib import import_module
from keyword import iskeyword

import typer

from pcprobe.errors import InputError

COMMANDS = (
    "init",
    "estimate",
    "power",
    "run",
    "status",
    "audit",
    "rerun",
    "register",
    "export",
    "import",
    "train",
    "evaluate",
    "analyse",
    "score",
)

app = typer.Typer(
    add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None
)


@app.callback()
def _about() -> None:
    """Reproduce and audit the K-way energy probe study."""


for _name in COMMANDS:
    _module = import_module(f"pcprobe.commands.{_name}_" if iskeyword(_name) else f"pcprobe.commands.{_name}")
    app.command(_name, context_settings=getattr(_module, "CONTEXT", None))(_module.command)


def main() -> None:
    # Torch, pandas and Numba make millions of lasting objects. Searching them for garbage takes a second.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    try:
        app()
    except (InputError, OSError) as error:
        sys.exit(f"pcprobe: {error}")
