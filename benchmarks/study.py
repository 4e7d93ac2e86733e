"""Time pcprobe's commands against the plain loop in plain.py. Run it on an idle machine with two cores.

make bench [ARGS="--data DIR --only training sizes"]
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

BIN, HERE = Path(sys.executable).parent, Path(__file__).parent
CONDITIONS = ("stdpc-ce", "bpc")
EPOCH = 391


def run(*command, cwd=None):
    """Seconds from start to exit, the peak memory in GB, and what was printed."""
    with tempfile.TemporaryFile("w+") as output:
        began = time.perf_counter()
        process = subprocess.Popen(list(map(str, command)), cwd=cwd, stdout=output, stderr=output)
        _, process.returncode, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - began
        output.seek(0)
        if process.returncode:
            sys.exit(output.read())
        return seconds, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e9, output.read()


def plain(condition, work, batch=128, device="cpu"):
    repeats = 10 if device == "cuda" else 5 if condition == "stdpc-ce" else 3 if work == "train" else 1
    return json.loads(run(sys.executable, HERE / "plain.py", condition, work, batch, repeats, device)[2])


def show(what, ours, baseline, remark=""):
    print(f"{what:44}{ours:9.4f} s  plain {baseline:9.3f} s {baseline / ours:7.1f}×  {remark}", flush=True)


class Bench:
    def __init__(self, data, scratch):
        self.data, self.scratch, self.probed = data, scratch, {}

    def train(self, condition, steps, *options):
        """Seconds per step with batching, optimiser, solver checks and saves; memory; the checkpoint."""
        out = Path(tempfile.mkdtemp(dir=self.scratch))
        common = ("--condition", condition, "--seed", 6, "--data", self.data, "--out", out)
        memory = run(BIN / "pcprobe", "train", *common, "--steps", steps, *options)[1]
        receipt = json.loads((out / "provenance/checkpoint.json").read_text())
        assert receipt["facts"]["solver"] == ("literal" if "literal" in options else "fast")
        return receipt["seconds"] / steps, memory, out / "checkpoint.safetensors"

    def evaluate(self, condition, images, *options):
        if condition not in self.probed:
            self.probed[condition] = self.train(condition, 30)[2], plain(condition, "probe")
        checkpoint, baseline = self.probed[condition]
        common = ("--condition", condition, "--data", self.data, "--out", self.scratch / "table.parquet")
        seconds, memory, said = run(
            BIN / "pcprobe", "evaluate", checkpoint, *common, "--images", images, *options
        )
        assert "by the fast solver" in said
        what = f"{condition} evaluate, {images:,} images {' '.join(map(str, options))}"
        show(what, seconds, baseline * images, f"{memory:.2f} GB")

    def training(self):
        counted = json.loads(run(sys.executable, HERE / "peak.py")[2])
        print(f"Measured peak of one thread: {counted['peak'] / 1e9:.0f} GFLOP/s")
        for condition in CONDITIONS:
            baseline, (seconds, memory, _) = plain(condition, "train"), self.train(condition, EPOCH)
            share = counted[condition] / seconds / counted["peak"]
            remark = f"{memory:.2f} GB, {counted[condition] / 1e9:.1f} GFLOP at {share:.0%} of peak"
            show(f"{condition} training step", seconds, baseline, remark)
            steps = 4 if condition == "bpc" else 12
            show(
                f"{condition} training step --solver literal",
                self.train(condition, steps, "--solver", "literal")[0],
                baseline,
            )
        with ThreadPoolExecutor(2) as pool:
            together = [result[0] for result in pool.map(self.train, ["bpc"] * 2, [EPOCH] * 2)]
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
            seconds = self.train(condition, EPOCH, "--threads", 2)[0]
            show(f"{condition} training step --threads 2", seconds, plain(condition, "train"))
            self.evaluate(condition, 100)
            self.evaluate(condition, 10_000, "--threads", 2)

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
    parts = ("training", "evaluation", "noisy", "workflow", "sizes")
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path("data"), help="the folder with CIFAR-10")
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(arguments.data.resolve(), Path(scratch))
        bench.train("bpc", 1)  # The first call compiles the kernels, and downloads the data if need be.
        for part in arguments.only:
            getattr(bench, part)()
