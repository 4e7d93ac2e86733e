"""Run `pcprobe score` in this process."""

import json
import shlex

import pytest
import typer
from typer.testing import CliRunner

from pcprobe.commands.score import command

app = typer.Typer()
app.command()(command)


def run(arguments):
    result = CliRunner().invoke(app, shlex.split(arguments), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


def score(arguments):
    return json.loads(run(f"{arguments} --json"), parse_constant=pytest.fail)
