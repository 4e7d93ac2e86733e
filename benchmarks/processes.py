"""Run a command, and measure it."""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

HERE = Path(__file__).resolve().parent


class Done(NamedTuple):
    seconds: float
    """From start to exit."""
    cpu_seconds: float
    memory: float
    """The peak, in GB."""
    said: str


def run(*command, cwd=None, env=None, one_core=False):
    def confine():
        if one_core and sys.platform == "linux":
            os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])

    with tempfile.TemporaryFile("w+") as output:
        began, words = time.perf_counter(), list(map(str, command))
        process = subprocess.Popen(words, cwd=cwd, env=env, stdout=output, stderr=output, preexec_fn=confine)
        _, process.returncode, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - began
        output.seek(0)
        if process.returncode:
            sys.exit(output.read())
        memory = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e9
        return Done(seconds, usage.ru_utime + usage.ru_stime, memory, output.read())


def plain(condition, work, batch=128, device="cpu"):
    """The seconds that plain.py takes for a training step, or to probe one image."""
    repeats = 10 if device == "cuda" else 5 if condition == "stdpc-ce" else 3 if work == "train" else 1
    return json.loads(run(sys.executable, HERE / "plain.py", condition, work, batch, repeats, device).said)
