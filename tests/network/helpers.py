"""Conditions and networks for the tests of the rules and the solvers."""

import numpy as np

from pcprobe.data.batches import Split
from pcprobe.network.checkpoints import initialised, task_of
from pcprobe.network.checks import Comparison
from pcprobe.studies.loading import from_config

MLP = {"kind": "mlp", "hidden": [32, 16, 20], "activation": "gelu_tanh"}
VGG = {"kind": "vgg", "channels": [16, 32], "dense": [16]}
SETTLING = {"train_steps": 6, "step_size": 0.1, "momentum": 0.5}
RULES = {
    "discriminative": {"rule": "discriminative", **SETTLING},
    "cross-entropy": {"rule": "discriminative", "loss": "cross_entropy", **SETTLING},
    "nudged": {"rule": "discriminative", "nudging": {"beta": -0.5, "growth": 0.2}, **SETTLING},
    "incremental": {"rule": "incremental", **SETTLING},
    "error-based": {"rule": "error_based", **SETTLING},
    "bidirectional": {"rule": "bidirectional", "alpha_gen": 0.1, **SETTLING},
    "generative": {"rule": "generative", **SETTLING},
    "contrastive": {"rule": "generative", "contrastive": 2, **SETTLING},
    "backpropagation": {
        "rule": "backpropagation",
        "loss": "cross_entropy",
        "probe_steps": 4,
        "step_size": 0.1,
    },
    "papers": {"contrastive": 2, **SETTLING},
}
DEMO = from_config({"study": "demo"})


def study_of(condition, **training):
    """The demonstration study, with `condition` under the name `it`."""
    values = DEMO.model_dump(exclude_unset=True)
    values["conditions"]["it"] = condition
    values["training"] |= {"pad": 0, "flip": False} | training
    return type(DEMO).model_validate(values)


def random_images(count, shape=(2, 10, 12), classes=4):
    random = np.random.default_rng(0)
    channels, rows, columns = shape
    images = random.integers(256, size=(count, rows, columns, channels), dtype=np.uint8)
    return Split(images, np.arange(count) % classes)


def network_for(run, split, seed=0):
    return initialised(run.network, task_of(run, split.shape, int(split.labels.max()) + 1), seed)


def gradient_error(network, batch, run, solver="fast"):
    beta = run.dynamics.nudging.beta if run.dynamics.nudging else 1
    return Comparison(solver, network, batch, run, beta).gradient_error()


def quiet(*_):
    pass
