"""The table of docs/performance.md: pcprobe's commands beside their baselines, in CPU seconds of one thread.

The images are random, since the time of a step does not depend on them.
"""

import json
import os
import subprocess
import sys
import tempfile
from functools import cached_property
from pathlib import Path

import numpy as np
from processes import HERE, plain, run

RELEASED = "d6411a4"
PCX = "pcx==0.6.3"
GREY, COLOUR = (28, 28), (32, 32, 3)


def row(work, ours, against, theirs, target, memory=None):
    ratio = theirs / ours
    verdict = "" if target is None else f"{target}×, {'met' if ratio >= target else 'MISSED'}"
    cells = work, f"{1e3 * ours:,.2f} ms", against, f"{1e3 * theirs:,.2f} ms", f"{ratio:.1f}×", verdict
    print("|", " | ".join(cells), "|", f"{memory:.2f} GB" if memory else "", "|", flush=True)


def heading():
    print("| Work | pcprobe | Against | Its time | Ratio | Target | Peak memory |\n" + "|---" * 7 + "|")


class Table:
    def __init__(self, scratch, pcx_python, repeats):
        self.scratch, self.given_python, self.repeats = scratch, pcx_python, repeats

    @cached_property
    def pcx_python(self):
        if self.given_python:
            return self.given_python
        place = Path(sys.prefix, "pcx")
        if not place.exists():
            run(sys.executable, "-m", "venv", place)
        run(place / "bin/pip", "install", "--quiet", PCX)
        return place / "bin/python"

    @cached_property
    def released(self):
        """The environment in which pcprobe is its first release."""
        archive = subprocess.check_output(["git", "archive", RELEASED, "src", "config"], cwd=HERE.parent)
        place = Path(tempfile.mkdtemp(dir=self.scratch))
        subprocess.run(["tar", "x", "-C", place], input=archive, check=True)
        return os.environ | {"PYTHONPATH": str(place / "src")}

    def images(self, shape, classes=10):
        path = self.scratch / f"{shape[0]}-{classes}.npz"
        if not path.exists():
            random = np.random.default_rng(0)
            images = random.integers(256, size=(62_500, *shape), dtype=np.uint8)
            np.savez(path, images=images, labels=np.arange(len(images)) % classes)
        return path

    def pcprobe(self, *arguments, data, env=None, **config):
        size = {"size": "native"} if data.name.startswith(f"{GREY[0]}-") else {}
        config |= {"data": {"source": "npz", **size}}
        options = [
            part for key, value in config.items() for part in ("--config", f"{key}={json.dumps(value)}")
        ]
        command = [sys.executable, "-c", "from pcprobe.cli import main; main()", *arguments, "--data", data]
        return run(*command, *options, cwd=self.scratch, env=env)

    def train(self, study, condition, steps, **options):
        """Seconds per step, with batching, the optimiser, checks and saves; memory; and the checkpoint."""
        out = Path(tempfile.mkdtemp(dir=self.scratch))
        common = "--study", study, "--condition", condition, "--seed", 6, "--steps", steps
        memory = self.pcprobe("train", *common, "--out", out, **options).memory
        receipt = json.loads((out / "provenance/checkpoint.json").read_text())
        if "env" not in options and "literal" in receipt["facts"]["solver"]:
            sys.exit(f"{condition} failed its solver's check, so `literal` was timed")
        return receipt["cpu_seconds"] / steps, memory, out / "checkpoint.safetensors"

    def peer(self, **spec):
        return float(
            run(self.pcx_python, HERE / "peer.py", "time", json.dumps(spec), one_core=True).said.split()[-1]
        )

    def compare(self, work, ours, against, theirs, target=None):
        """The two take turns, and the quickest turn of each counts."""
        turns = [(ours(), theirs()) for _ in range(self.repeats)]
        seconds, memory, *_ = min(each for each, _ in turns)
        row(work, seconds, against, min(each for _, each in turns), target, memory)

    def mlp(self, work, steps, target=None, hidden=(128,) * 3, batch=128, classes=10, count=4000):
        options = {"conditions": {"pc-se": {"train_steps": steps}}, "network": {"hidden": hidden}}
        options |= {"training": {"batch_size": batch}, "data": self.images(GREY, classes)}
        self.compare(
            work,
            lambda: self.train("pc-benchmark", "pc-se", count, **options),
            "PCX",
            lambda: self.peer(steps=steps, widths=[784, *hidden], batch=batch, classes=classes),
            target,
        )

    def perceptrons(self):
        self.train("pc-benchmark", "pc-se", 1, data=self.images(GREY))  # This compiles the kernels.
        for steps, target in ((5, 1.5), (8, 1.5), (20, 3)):
            self.mlp(f"MLP step, T = {steps}", steps, target)

    def vgg(self):
        data = self.images(COLOUR)
        self.train("vgg5", "pc-se", 1, data=data, training={"batch_size": 2})
        self.compare(
            "VGG5 step, T = 7",
            lambda: self.train("vgg5", "pc-se", 8, data=data),
            "PCX",
            lambda: self.peer(vgg=True, widths=[3, 128, 256, 512, 512], steps=7),
            2.5,
        )

    def moving(self):
        wide = {"network": {"channels": [32, 64], "hidden": 256}, "training": {"batch_size": 128}}
        wide |= {"data": self.images(COLOUR)}
        against = f"`literal` at {RELEASED}"
        checkpoint = self.train("dynamics", "bpc-moving", 4, **wide)[2]
        self.compare(
            "`bpc-moving` step",
            lambda: self.train("dynamics", "bpc-moving", 30, **wide),
            against,
            lambda: self.train("dynamics", "bpc-moving", 8, env=self.released, **wide)[0],
            3,
        )
        foreign = self.scratch / "weights.safetensors"
        copy = "import sys; from safetensors.numpy import *; save_file(load_file(sys.argv[1]), sys.argv[2])"
        run(sys.executable, "-c", copy, checkpoint, foreign)  # The release does not read today's metadata.

        def evaluate(env):
            common = "--study", "dynamics", "--condition", "bpc-moving", "--images", 256
            done = self.pcprobe("evaluate", foreign, *common, "--out", "table.parquet", env=env, **wide)
            return done.cpu_seconds / 256, done.memory

        self.compare(
            "`bpc-moving` probe, per image",
            lambda: evaluate(None),
            against,
            lambda: evaluate(self.released)[0],
            3,
        )

    def paper(self, condition, batch, target):
        options = {"data": self.images(COLOUR), "training": {"batch_size": batch}}
        self.compare(
            f"`{condition}` step, batch {batch}",
            lambda: self.train("cifar10", condition, 391 if batch == 128 else 800, **options),
            "the plain loop",
            lambda: plain(condition, "train", batch),
            target,
        )

    def papers(self):
        self.train("cifar10", "bpc", 1, data=self.images(COLOUR))
        for case in (("stdpc-ce", 128, 9), ("bpc", 128, 55), ("stdpc-ce", 32, 6.5), ("bpc", 32, 40)):
            self.paper(*case)

    def shapes(self):
        self.mlp("MLP, T = 8, batch 32", 8, batch=32, count=8000)
        self.mlp("MLP, T = 8, batch 512", 8, batch=512, count=1000)
        self.mlp("MLP, T = 8, width 64", 8, hidden=(64,) * 3)
        self.mlp("MLP, T = 8, width 1,000", 8, hidden=(1000,) * 3, count=200)
        self.mlp("MLP, T = 16, 12 layers", 16, hidden=(128,) * 11, count=1000)
        self.mlp("MLP, T = 8, 100 classes", 8, classes=100)
