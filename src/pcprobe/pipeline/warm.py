"""Imported once by the fork server, so that no job pays for importing torch, pandas or Numba.

It also fixes the code for the whole of a Snakemake call: an edit made meanwhile neither runs nor is hashed.
"""

import gc
import os
import sys
from importlib import import_module
from typing import Any

from pcprobe.errors import InputError
from pcprobe.files import file_digest
from pcprobe.pipeline.code import PACKAGE, code_hash, git_state, node_named, sources
from pcprobe.pipeline.processes import NODES


class _Unedited:
    """Stops a job from importing a module that has been edited since the code was hashed."""

    @staticmethod
    def find_spec(module: str, *_where: Any) -> None:
        name = module.removeprefix("pcprobe.").replace(".", "/") + ".py"
        if module.startswith("pcprobe.") and file_digest(PACKAGE / name) != sources().get(name):
            raise InputError(f"{PACKAGE / name} was edited while Snakemake ran; start it again")


LIBRARIES = ("pyarrow.parquet", "pyarrow.dataset", "pyarrow.pandas_compat")
"""pandas imports these only once a table is read or written."""

gc.disable()  # Imports leave little garbage, and looking for it takes a fifth of their time.
code_hash()
git_state()
for _name in ("pcprobe.pipeline.runner", "pcprobe.pipeline.numbers", *LIBRARIES):
    import_module(_name)
for _node in os.environ.get(NODES, "").split():
    getattr(node_named(_node), "warm_up", lambda: None)()
sys.meta_path.insert(0, _Unedited)
gc.freeze()
gc.enable()
