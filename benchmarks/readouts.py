"""What each readout costs, beside the settled probe: python benchmarks/readouts.py

The networks are those of the shipped studies of moving latents, untrained, on random images. Times are CPU
time on one thread, without solver checks and fitting, and the least of three turns.
"""

import time

import numpy as np
import torch

from pcprobe.confidence.readouts import READOUTS
from pcprobe.data.batches import Split
from pcprobe.network.checkpoints import initialised, task_of
from pcprobe.network.noise import Noise
from pcprobe.network.runtime import prepare
from pcprobe.network.series import Measurer
from pcprobe.network.solvers import SOLVERS
from pcprobe.studies.loading import from_config

CASES = [
    ("moving-latents", "pc", (28, 28, 1)),
    ("moving-latents", "bpc", (28, 28, 1)),
    ("moving-latents-cifar10", "pc", (32, 32, 3)),
]
CLASSES, BATCH = 8, 128


def microseconds(work, *arguments):
    """For one image. The first call compiles and fits."""
    times = []
    for _ in range(4):
        began = time.process_time()
        work(*arguments)
        times.append(time.process_time() - began)
    return 1e6 * min(times[1:]) / BATCH


@torch.no_grad()
def compare(name, condition, shape):
    study = from_config({"study": name, "evaluation": {"readouts": "all"}})
    run = study.main_runs(condition)[0]
    settings, more = study.probes(run)[0], study.more_readings(run)
    pixels = np.random.default_rng(0).integers(256, size=(10_000, *shape), dtype=np.uint8)
    split = Split(pixels, np.arange(len(pixels)) % CLASSES)
    network = initialised(settings.network, task_of(settings, split.shape, CLASSES), 0).eval()
    images, labels = network.inputs(split.take(slice(BATCH)), settings.scaling)
    probe = SOLVERS["exact"].probe(network, settings.dynamics)
    reading, whole = probe(images, labels, Noise()), microseconds(probe, images, labels, Noise())

    def cost(*names):
        chosen = more.model_copy(update={"measurements": names})
        return microseconds(Measurer(network, settings, chosen, clean=split, training=split), images, reading)

    together = [each for each in more.measurements if each != "energy_variance"]
    known = {"logit", "energy", "unsettled_energy", *together}
    count = sum(set(readout.needs) <= known for readout in READOUTS.values())
    costs = {"logits": microseconds(network.sweep, images), "settled probe": whole}
    costs |= {each: cost(each) for each in more.measurements}
    costs[f"all {count} readouts without noise"] = whole + cost(*together)
    costs["every readout"] = whole + cost(*more.measurements)
    print(f"{name}, {condition}")
    for what, each in costs.items():
        print(f"  {what:45}{each:8.0f} µs an image {each / whole:8.3f}× the probe")


if __name__ == "__main__":
    prepare(1, "cpu")
    for case in CASES:
        compare(*case)
