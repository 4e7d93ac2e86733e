"""Imported once by the fork server, so that no job pays for importing torch, pandas or Numba.

It also fixes the code for the whole of a Snakemake call: an edit made meanwhile neither runs nor is hashed.
"""

import gc
import os
from importlib import import_module

from pcprobe.pipeline import runner
from pcprobe.pipeline.code import PACKAGE, code_hash, node_module
from pcprobe.pipeline.processes import NODES
from pcprobe.studies.loading import KINDS

for _name in (*KINDS.values(), "pcprobe.studies.probe.report_graph"):
    import_module(_name)
for _path in PACKAGE.glob("studies/*/nodes/[!_]*.py"):
    code_hash(_path.stem)
for _node in os.environ.get(NODES, "").split():
    _module = import_module(node_module(_node))
    getattr(_module, "warm_up", lambda: None)()
runner.versions()
gc.freeze()
