"""Time training on CUDA against the plain loop on the same card: python benchmarks/gpu.py

The images are random, since a step's time does not depend on them.
"""

import tempfile
from pathlib import Path

import numpy as np
from study import CONDITIONS, EPOCH, Bench, plain, show


def main(device="cuda", steps=2 * EPOCH):
    random = np.random.default_rng(0)
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(Path(scratch, "random.npz"), Path(scratch))
        images = random.integers(256, size=(60_000, 32, 32, 3), dtype=np.uint8)
        np.savez(bench.data, images=images, labels=random.integers(10, size=len(images)))
        options = ("--config", f"device={device}", "--config", "data={source: npz}")
        for condition in CONDITIONS:
            seconds = bench.train(condition, steps, *options)[0]
            show(f"{condition} training step on {device}", seconds, plain(condition, "train", device=device))


if __name__ == "__main__":
    main()
