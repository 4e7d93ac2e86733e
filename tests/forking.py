"""Run Python scripts in forks of one process that has the libraries loaded, since importing takes seconds.

That process never imports pcprobe, whose source some tests edit. It forks with `os.fork`, which leaves
multiprocessing's fork server to the product.
"""

import atexit
import gc
import json
import os
import runpy
import signal
import socket
import subprocess
import sys
import threading
import traceback
from functools import cache
from importlib import import_module
from pathlib import Path

LIBRARIES = (
    *("snakemake.cli", "typer", "pydantic.main", "jinja2", "pandas", "pyarrow.parquet", "pyarrow.dataset"),
    *("scipy.stats", "matplotlib.figure", "matplotlib.backends.backend_agg", "sklearn.datasets"),
    *("torch", "torch.fx.experimental.symbolic_shapes", "numba"),
)
ENVIRONMENT = dict(os.environ)
"""What the libraries saw when they were imported."""
ENVIRONMENT.pop("PYTHONDONTWRITEBYTECODE", None)  # Or every command compiles the package anew.
SECONDS = 600


def suits(environment):
    """Libraries read variables as they are imported, so other values need a new interpreter."""
    return environment | {"PYTHONPATH": ""} == ENVIRONMENT | {"PYTHONPATH": ""}


@cache
def _server():
    """It ends when this process does, which closes the socket."""
    ours, theirs = socket.socketpair()
    with theirs:
        command = [sys.executable, __file__, str(theirs.fileno())]
        environment = ENVIRONMENT | {"PYTHONPATH": ""}
        process = subprocess.Popen(
            command, env=environment, stdin=subprocess.DEVNULL, pass_fds=[theirs.fileno()]
        )
    return ours, process


def run(arguments, folder, python_path, stderr=subprocess.STDOUT):
    """The exit status and the output of a script. `stderr` is as for `subprocess.run`, but never a pipe."""
    server, _ = _server()
    request = json.dumps([list(map(str, arguments)), str(folder), python_path])
    reading, writing = os.pipe()
    with Path(os.devnull).open("w") as nowhere:
        errors = {subprocess.STDOUT: writing, subprocess.DEVNULL: nowhere.fileno(), None: 2}[stderr]
        socket.send_fds(server, [request.encode()], [writing, errors])
    os.close(writing)
    with os.fdopen(reading) as output:
        text = output.read()
    return int(server.recv(16)), text


def _script(arguments, folder, python_path):
    """What the interpreter would do, less taking the libraries apart at the end."""
    signal.alarm(SECONDS)
    os.chdir(folder)
    os.environ["PYTHONPATH"] = python_path
    sys.argv = arguments
    sys.path[:1] = [str(Path(arguments[0]).parent), *python_path.split(os.pathsep)]
    status = 0
    try:
        runpy.run_path(arguments[0], run_name="__main__")
    except SystemExit as end:
        status = end.code or 0
    except BaseException:
        status = traceback.format_exc()
    if not isinstance(status, int):
        print(status, file=sys.stderr)
        status = 1
    threading._shutdown()
    atexit._run_exitfuncs()
    sys.stdout.flush()
    sys.stderr.flush()
    os._exit(status)


def _serve(connection):
    gc.disable()
    for name in LIBRARIES:
        import_module(name)
    import_module("numba").njit(lambda: 0)()  # Its first use loads the rest of it.
    assert "pcprobe" not in sys.modules
    gc.freeze()
    gc.enable()
    while True:
        request, streams, *_ = socket.recv_fds(connection, 2**16, 2)
        if not request:
            return
        child = os.fork()
        if child == 0:
            connection.close()
            os.dup2(streams[0], 1)
            os.dup2(streams[1], 2)
        for stream in streams:
            os.close(stream)
        if child == 0:
            _script(*json.loads(request))
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        connection.sendall(str(status).encode())


if __name__ == "__main__":
    _serve(socket.socket(fileno=int(sys.argv[1])))
