"""Time pcprobe's commands against PCX and plain loops. Run it on an idle machine with two cores.

make bench                                 the table of targets
make bench ARGS="--only shapes"            MLPs of other shapes
make bench ARGS="--data DIR --only training sizes"    more on the papers' studies, with CIFAR-10
"""

import argparse
import json
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from processes import HERE, plain, run
from table import Table, heading

BIN = Path(sys.executable).parent
CONDITIONS = ("stdpc-ce", "bpc")
EPOCH = 391


def show(what, ours, baseline, remark=""):
    print(f"{what:44}{ours:9.4f} s  plain {baseline:9.3f} s {baseline / ours:7.1f}×  {remark}", flush=True)


class Bench:
    def __init__(self, data, scratch):
        self.data, self.scratch, self.probed = data, scratch, {}

    def train(self, condition, steps, *options, clock="cpu_seconds"):
        """Seconds per step with batching, optimiser, solver checks and saves; memory; the checkpoint."""
        out = Path(tempfile.mkdtemp(dir=self.scratch))
        common = ("--condition", condition, "--seed", 6, "--data", self.data, "--out", out)
        memory = run(BIN / "pcprobe", "train", *common, "--steps", steps, *options).memory
        receipt = json.loads((out / "provenance/checkpoint.json").read_text())
        assert receipt["facts"]["solver"] == ("literal" if "literal" in options else "fast")
        return receipt[clock] / steps, memory, out / "checkpoint.safetensors"

    def evaluate(self, condition, images, *options, clock="cpu_seconds"):
        if condition not in self.probed:
            self.probed[condition] = self.train(condition, 30)[2], plain(condition, "probe")
        checkpoint, baseline = self.probed[condition]
        common = ("--condition", condition, "--data", self.data, "--out", self.scratch / "table.parquet")
        done = run(BIN / "pcprobe", "evaluate", checkpoint, *common, "--images", images, *options)
        assert "by the fast solver" in done.said
        what = f"{condition} evaluate, {images:,} images {' '.join(map(str, options))}"
        show(what, getattr(done, clock), baseline * images, f"{done.memory:.2f} GB")

    def training(self):
        counted = json.loads(run(sys.executable, HERE / "peak.py").said)
        print(f"Measured peak of one thread: {counted['peak'] / 1e9:.0f} GFLOP/s")
        for condition in CONDITIONS:
            baseline, (seconds, memory, _) = plain(condition, "train"), self.train(condition, EPOCH)
            share = counted[condition] / seconds / counted["peak"]
            remark = f"{memory:.2f} GB, {counted[condition] / 1e9:.1f} direct GFLOP at {share:.0%} of peak"
            show(f"{condition} training step", seconds, baseline, remark)
            steps = 4 if condition == "bpc" else 12
            show(
                f"{condition} training step --solver literal",
                self.train(condition, steps, "--solver", "literal")[0],
                baseline,
            )
        with ThreadPoolExecutor(2) as pool:
            train = partial(self.train, steps=EPOCH, clock="seconds")
            together = [result[0] for result in pool.map(train, ["bpc"] * 2)]
        throughput = sum(seconds / each for each in together)
        print(f"Two bpc runs side by side: {throughput:.2f}× the throughput of one")

    def evaluation(self):
        for condition in CONDITIONS:
            self.evaluate(condition, 10_000)

    def noisy(self):
        for condition in ("c5", "c6"):
            for batch, steps in ((128, EPOCH), (32, 400)):
                options = ("--study", "six-conditions", "--config", f"training={{batch_size: {batch}}}")
                seconds, memory, _ = self.train(condition, steps, *options)
                baseline = plain(condition, "train", batch)
                show(f"{condition} training step, batch {batch}", seconds, baseline, f"{memory:.2f} GB")

    def sizes(self):
        for condition in CONDITIONS:
            for batch, steps in ((32, 400), (80, 250), (512, 50)):
                seconds, memory, _ = self.train(
                    condition, steps, "--config", f"training={{batch_size: {batch}}}"
                )
                baseline = plain(condition, "train", batch)
                show(f"{condition} training step, batch {batch}", seconds, baseline, f"{memory:.2f} GB")
            seconds = self.train(condition, EPOCH, "--threads", 2, clock="seconds")[0]
            show(f"{condition} training step --threads 2", seconds, plain(condition, "train"))
            self.evaluate(condition, 100)
            self.evaluate(condition, 10_000, "--threads", 2, clock="seconds")

    def workflow(self):
        dry = ("run", "--dry-run", "--cores", 1, "--config", "study=cifar10")
        for what, arguments in (
            ("pcprobe --help", ("--help",)),
            ("dry run of cifar10", dry),
            ("dry run of cifar10 with 100 seeds", (*dry, f"seeds={list(range(6, 106))}")),
            ("demo, whole, on two cores", ("run", "--cores", 2)),
            ("demo again, with nothing to do", ("run", "--cores", 2)),
            ("audit of demo", ("audit",)),
        ):
            print(f"{what:44}{run(BIN / 'pcprobe', *arguments, cwd=self.scratch)[0]:9.2f} s", flush=True)


if __name__ == "__main__":
    targets = ("perceptrons", "vgg", "moving", "papers")
    rows, studies = (*targets, "shapes"), ("training", "evaluation", "noisy", "workflow", "sizes")
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--data", type=Path, default=Path("data"), help="the folder with CIFAR-10")
    parser.add_argument("--only", nargs="+", choices=rows + studies, default=targets)
    parser.add_argument("--pcx", help="a Python that has PCX; without it, one is installed in .venv/pcx")
    parser.add_argument("--repeats", type=int, default=2, help="turns for each row of the table")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        if chosen := [part for part in arguments.only if part in rows]:
            table = Table(Path(scratch), arguments.pcx, arguments.repeats)
            heading()
            for part in chosen:
                getattr(table, part)()
        if chosen := [part for part in arguments.only if part in studies]:
            bench = Bench(arguments.data.resolve(), Path(scratch))
            bench.train("bpc", 1)  # The first call compiles the kernels, and downloads the data if need be.
            for part in chosen:
                getattr(bench, part)()
