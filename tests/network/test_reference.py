"""Both solvers against values computed elsewhere from trained weights."""

import numpy as np
import pytest
import torch
from safetensors.torch import load_file

from pcprobe.data.batches import Split
from pcprobe.data.cifar import cifar10 as load
from pcprobe.network.checkpoints import from_tensors
from pcprobe.network.checks import gradients
from pcprobe.network.noise import Noise
from pcprobe.network.objective import Lesson
from pcprobe.network.solvers import SOLVERS
from pcprobe.studies.loading import from_config

pytestmark = [
    pytest.mark.parametrize("condition", ["stdpc-ce", "stdpc-mse", "bpc"]),
    pytest.mark.parametrize("solver", ["fast", "literal"]),
]
STUDY = from_config({"study": "cifar10"})


@pytest.fixture(scope="module")
def splits(cifar10):
    return {train: [array[:32].copy() for array in load(cifar10, train)] for train in (True, False)}


def setting(outside, condition, solver, split, count):
    network = from_tensors(load_file(outside(f"reference/{condition}.safetensors")))
    network.to(torch.float64 if solver == "literal" else torch.float32)
    return network, Split(split[0][:count], split[1][:count]), np.load(outside(f"reference/{condition}.npz"))


def error(ours, expected):
    return np.linalg.norm(np.asarray(ours) - expected) / np.linalg.norm(expected)


def test_training_step(outside, splits, condition, solver):
    network, batch, expected = setting(outside, condition, solver, splits[True], 32)
    run = STUDY.run_settings(condition, 0)
    losses = gradients(solver, network, batch, run, Lesson(run.readout))
    exact = solver == "literal"
    assert sum(losses) == pytest.approx(expected["loss"], rel=1e-8 if exact else 1e-4)
    for name, parameter in network.named_parameters():
        slope = parameter.grad.flatten()
        if name in ("encoder.conv1.bias", "encoder.conv2.bias"):
            assert slope.abs().max() < 1e-12
        else:
            slope = slope[::61] if len(slope) > 20_000 else slope
            assert error(slope, expected[f"grad.{name}"]) < (1e-8 if exact else 5e-3), name
    for name, value in network.tensors().items():
        if "running" in name:
            assert error(value, expected[f"after.{name}"]) < (1e-8 if exact else 1e-5), name


def test_probe(outside, splits, condition, solver):
    exact = solver == "literal"
    count = 2 if exact else 16
    network, batch, expected = setting(outside, condition, solver, splits[False], count)
    images, labels = network.inputs(batch, STUDY.conditions[condition].scaling)
    reading = SOLVERS[solver].probe(network.eval(), STUDY.probe_settings(condition, None).dynamics)(
        images, labels, Noise()
    )
    close = {"rtol": 1e-8 if exact else 1e-4, "atol": 0}
    assert error(reading.logits, expected["logits"][:count]) < close["rtol"]
    np.testing.assert_allclose(reading.settled.total, expected["energy"][:count], **close)
    np.testing.assert_allclose(reading.settled.generative, expected["energy_generative"][:count], **close)
    np.testing.assert_allclose(
        reading.settled.discriminative, expected["energy_discriminative"][:count], **close
    )
    for n, clamp in enumerate((labels.numpy(), expected["logits"][:count].argmax(1))):
        largest = expected["movement"][np.arange(count), clamp].max(1)
        np.testing.assert_allclose(reading.movement[:, n].amax(1), largest, rtol=1e-8 if exact else 1e-3)
