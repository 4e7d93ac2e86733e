"""Have an outside command train a network and read it on the test images."""

import os
import re
import shutil
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np

from pcprobe.errors import InputError
from pcprobe.files import digest, file_digest
from pcprobe.pipeline.formats import read_arrays
from pcprobe.pipeline.job import Work
from pcprobe.pipeline.processes import run_program
from pcprobe.studies.networks.command import code_files
from pcprobe.studies.probe.command_table import as_evaluation
from pcprobe.witness import Witness, trial

COSTLY = True
LINES_SHOWN = 30


def _hashes(settings: dict[str, Any]) -> dict[str, str]:
    found = {name: file_digest(Path(name)) for name in code_files(settings["command"], settings["files"])}
    for name, hash_ in found.items():
        if hash_ is None:
            raise InputError(f"files: there is no file {name}")
    return {name: hash_ for name, hash_ in found.items() if hash_}


def _call(work: Work, values: dict[str, object], log: Path) -> None:
    pattern = re.compile(rf"\{{({'|'.join(values)})\}}")
    arguments = [pattern.sub(lambda match: str(values[match[1]]), each) for each in work.settings["command"]]
    environment = {"OMP_NUM_THREADS": str(work.options["threads"])} | os.environ
    try:
        status = run_program(arguments, environment, log)
    except OSError as error:
        raise InputError(f"{work.name}: {arguments[0]} cannot be started: {error.strerror}") from None
    if status:
        said = "\n".join(log.read_text(errors="replace").splitlines()[-LINES_SHOWN:])
        raise InputError(f"{work.name}: the command ended with status {status}. From {log}:\n{said}")


def build(work: Work) -> dict[str, Any]:
    """The command is not given the test images' labels, so it cannot use them by mistake."""
    arrays, images = read_arrays(work.inputs["data"]), work.settings["images"]
    labels = arrays.pop("test_labels")
    classes = int(max(labels.max(), arrays["train_labels"].max())) + 1
    home, logs = (work.folder.results / place / work.name for place in ("", "logs"))
    state = (
        home
        / f".state-{digest([work.settings, _hashes(work.settings), file_digest(work.inputs['data'])])[:16]}"
    )
    for folder in (state, logs):
        folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        data, output = Path(scratch, "data.npz"), state / "output"
        arrays |= {"test_images": arrays["test_images"][:images], "classes": np.array(classes)}
        np.savez(data, **arrays)
        output.unlink(missing_ok=True)
        values = {"seed": work.settings["seed"], "data": data, "output": output.absolute()}
        _call(work, values | {"state": state.absolute(), "python": sys.executable}, logs / "command.log")
    if not output.is_file():
        raise InputError(f"{work.name}: the command wrote nothing to {{output}}. See {logs / 'command.log'}")
    try:
        table = as_evaluation(output, labels[:images], classes)
    except InputError as error:
        raise InputError(f"{work.name}: the command's table, {output}, cannot be used: {error}") from None
    work.facts["weights"] = digest(table.to_csv())  # By this the ledger tells whether a rerun is the same.
    shutil.rmtree(state)
    return {"evaluation": table}


def witness(settings: dict[str, Any]) -> Witness:
    """A command cannot be tried in miniature, so any edit to its files counts as a change."""
    contents = {f"the hash of {name}": list(bytes.fromhex(each)) for name, each in _hashes(settings).items()}
    return {"its files": trial(contents, tolerance=0)}
