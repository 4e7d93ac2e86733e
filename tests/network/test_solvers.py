"""`literal` against an independent plain loop, and `fast` against `literal`, inside its regime and out."""

import numpy as np
import pandas as pd
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from network.helpers import gradient_error, random_images
from torch.testing import assert_close

from benchmarks.plain import Plain
from pcprobe.data.batches import Split
from pcprobe.errors import InputError
from pcprobe.network.architectures.kind import Task
from pcprobe.network.architectures.papers import Papers
from pcprobe.network.checkpoints import RGB, from_tensors, initialised
from pcprobe.network.checks import probe_errors
from pcprobe.network.evaluation import evaluate
from pcprobe.network.noise import Noise
from pcprobe.network.objective import Lesson
from pcprobe.network.papers.probe import FastProbe
from pcprobe.network.papers.reduced import Reduced
from pcprobe.network.probe import LiteralProbe
from pcprobe.network.rules import literal_gradients
from pcprobe.network.twin import twin_of
from pcprobe.studies.loading import from_config
from pcprobe.studies.probe.report import tables

CONDITIONS = pytest.mark.parametrize("condition", ["stdpc-ce", "stdpc-mse", "bpc"])
PAPER = from_config({"study": "cifar10"})


def first(split, count):
    return Split(*(array[:count] for array in split))


def tensors(split, count, dtype=torch.float32):
    return (
        initialised(PAPER.network.miniature(), Task(RGB, 10), 0)
        .to(dtype)
        .inputs(first(split, count), "symmetric")
    )


def quiet(*_):
    pass


def outside_the_regime(architecture):
    network = initialised(architecture, Task(RGB, 10), 0)
    with torch.no_grad():
        network.generator.conv1.weight *= 20
        network.generator.fc2.weight *= 4
    return network


def test_the_backbone_has_the_papers_size():
    assert (
        sum(value.numel() for value in initialised(PAPER.network, Task(RGB, 10), 0).parameters()) == 2_144_938
    )


@CONDITIONS
def test_literal_is_the_plain_loop(digits, condition):
    torch.manual_seed(1)
    plain = Plain(condition, 4, 8, 32).double()
    network = from_tensors(plain.state_dict()).double()
    images, labels = tensors(digits, 5, torch.float64)
    run = PAPER.run_settings(condition, 0)
    losses = literal_gradients(network, images, labels, run.dynamics, Lesson(run.readout))
    loss = plain.loss(images.contiguous(), labels)
    loss.backward()
    assert sum(losses) == pytest.approx(loss.item(), rel=1e-10)
    slopes = [{name: value.grad for name, value in model.named_parameters()} for model in (network, plain)]
    assert_close(*slopes, rtol=1e-7, atol=1e-14)
    assert_close(
        network.tensors(),
        {name: plain.state_dict()[name] for name in network.tensors()},
        rtol=1e-5,
        atol=1e-7,
    )
    network.load(plain.state_dict())
    reading = LiteralProbe(network.eval(), PAPER.probe_settings(condition, None).dynamics)(
        images[:2], labels[:2], Noise()
    )
    assert_close(reading.settled.total[:, 7], plain.eval().probe(images[:2], 7), rtol=1e-10, atol=0)


@CONDITIONS
@pytest.mark.parametrize("channels", [(32, 64), (8,), (8, 16, 64)])
def test_fast_follows_literal(digits, condition, channels):
    network = initialised(Papers(channels=channels, hidden=128), Task(RGB, 10), 3)
    assert 0 < gradient_error(network, first(digits, 6), PAPER.run_settings(condition, 0)) < 5e-3
    settings = PAPER.probe_settings(condition, None).model_copy(update={"check_images": 2})
    energy, movement = probe_errors("fast", network.eval(), digits, settings)
    assert 0 < energy < 1e-4 and 0 < movement < 1e-3


@settings(max_examples=10)
@given(
    images=st.integers(1, 30), classes=st.integers(2, 20), steps=st.integers(1, 33), vectors=st.integers(1, 3)
)
def test_the_compiled_settling_of_bpc_is_that_of_torch_in_float64(images, classes, steps, vectors):
    network = initialised(Papers(channels=(8,), hidden=16 * vectors), Task((1, 4, 4), classes), 0).eval()
    dynamics = PAPER.probe_settings("bpc", None, 1e-3).dynamics.model_copy(update={"steps": steps})
    found = []
    for each in (network, twin_of(network)):
        reduced, clamps = Reduced(each, dynamics), each.one_hot(torch.arange(classes))[None]
        with torch.no_grad():
            sweep = reduced.sweep(each.inputs(random_images(images, (1, 4, 4)), "symmetric")[0])
            found.append(reduced.settle(sweep, clamps, reduced.feature_pull(sweep, [])))
    for ours, expected in zip(*found, strict=True):
        assert (ours - expected).norm() <= 1e-5 * expected.norm()


@pytest.mark.parametrize("alpha", [1e-3, 1e-6])
def test_the_calibration_sweep_is_inside_the_regime(digits, alpha):
    network = initialised(PAPER.network, Task(RGB, 10), 1)
    assert gradient_error(network, first(digits, 4), PAPER.run_settings("bpc", 0, alpha)) < 5e-3


@pytest.mark.parametrize("condition", ["stdpc-ce", "bpc"])
def test_both_solvers_give_the_same_table(demo, digits, condition):
    network, settings = initialised(demo.network, Task(RGB, 10), 2), demo.probe_settings(condition, 3)
    fast, facts = evaluate(network, digits, settings, quiet)
    literal, _ = evaluate(network, digits, settings.model_copy(update={"solver": "literal"}), quiet)
    assert facts["solver"] == "fast" and list(fast) == list(literal)
    for name in fast.columns.drop("solver"):
        slow_layer = name.startswith("movement") and not name.endswith("3")
        np.testing.assert_allclose(
            fast[name], literal[name], 2e-2 if slow_layer else 1e-3, 1e-6, err_msg=name
        )


def test_weights_outside_the_regime_are_evaluated_by_literal(demo, digits):
    network, settings = outside_the_regime(demo.network), demo.probe_settings("stdpc-ce", 3)
    assert gradient_error(network, first(digits, 4), demo.run_settings("stdpc-ce", 0)) > 5e-3
    table, facts = evaluate(network, digits, settings, quiet)
    literal, _ = evaluate(network, digits, settings.model_copy(update={"solver": "literal"}), quiet)
    assert facts["solver"] == "literal" and facts["energy_error"] > 1e-4
    assert all(np.array_equal(table[name], literal[name]) for name in table)


@pytest.mark.parametrize("condition", ["stdpc-ce", "bpc"])
def test_an_image_has_the_same_energies_alone_and_in_a_batch(demo, digits, condition):
    probe = FastProbe(
        initialised(demo.network, Task(RGB, 10), 0).eval(), demo.probe_settings(condition, None).dynamics
    )
    alone, among = (probe(*tensors(digits, count), Noise()).settled.total[0] for count in (1, 70))
    assert_close(alone, among, rtol=1e-5, atol=0)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda weights: weights.pop("generator.fc3.bias"), "no tensor generator.fc3.bias"),
        (lambda weights: weights.update({"encoder.bn1.bias": torch.ones(3)}), "encoder.bn1.bias has shape"),
        (lambda weights: weights["encoder.fc1.bias"].fill_(torch.nan), "encoder.fc1.bias is not finite"),
    ],
)
def test_a_bad_checkpoint_is_named(demo, damage, message):
    weights = initialised(demo.network, Task(RGB, 10), 0).tensors()
    damage(weights)
    with pytest.raises(InputError, match=message):
        from_tensors(weights)


def test_reports_give_no_number_for_the_layer_that_fast_does_not_resolve():
    assert PAPER.unresolved_layers == from_config({"study": "dynamics"}).unresolved_layers == {"bpc": 1}
    columns = {f"movement_{clamp}_{n}": 1e-3 for clamp in ("label", "prediction") for n in (1, 2)}
    table = pd.DataFrame({"condition": ["stdpc-ce", "bpc"], "unresolved_layers": [0, 1]} | columns)
    rows = tables._movement(table).rows
    assert [[cell.value for cell in row[2:]] for row in rows[::2]] == [[1e-3, 1e-3], [None, 1e-3]]
    assert rows[2][2].missing == "below resolution"
