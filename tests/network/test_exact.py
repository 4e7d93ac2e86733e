"""The exact solver against `literal` in float64, and its compiled loops against torch."""

import copy

import numpy as np
import pytest
import torch
import torch.nn.functional as F
from hypothesis import given, settings
from hypothesis import strategies as st
from network.helpers import MLP, RULES, VGG, gradient_error, network_for, quiet, random_images, study_of
from torch import nn

from pcprobe.network.base import Network
from pcprobe.network.chain import ACTIVATIONS
from pcprobe.network.checks import probe_errors
from pcprobe.network.evaluation import evaluate
from pcprobe.network.exact import kernels, linear
from pcprobe.network.exact.maps import translated
from pcprobe.network.exact.operations import as_array, as_tensor
from pcprobe.network.exact.products import gram, multiply
from pcprobe.network.exact.solver import ExactProbe
from pcprobe.network.noise import Noise
from pcprobe.network.solvers import candidate
from pcprobe.studies.loading import from_config
from pcprobe.studies.networks.nodes import evaluate as evaluate_node
from pcprobe.studies.networks.nodes import train as train_node
from pcprobe.witness import disagreement

SPLIT = random_images(5)
NETWORKS = {
    "mlp": MLP,
    "vgg": VGG | {"activation": "relu", "batch_norm": True, "convolutions": 2},
    "residual": {"kind": "residual", "channels": [16], "dense": [8], "blocks": 1, "activation": "gelu_tanh"},
    "backbone": {"channels": [16], "hidden": 16},
}


@pytest.mark.parametrize("architecture", NETWORKS)
@pytest.mark.parametrize("rule", RULES)
def test_exact_follows_literal(rule, architecture):
    study = study_of(RULES[rule] | {"network": NETWORKS[architecture]})
    run = study.run_settings("it", 0)
    network = network_for(run, SPLIT)
    if rule == "incremental" and network.norms:
        assert candidate("fast", network, run.dynamics) == "literal"
    else:
        quickest = "fast" if (rule, architecture) == ("papers", "backbone") else "exact"
        assert candidate("fast", network, run.dynamics) == quickest
        assert 0 < gradient_error(network, SPLIT, run, "exact") < 1e-4
    assert 0 < max(probe_errors("exact", network.eval(), SPLIT, study.probe_settings("it", None))) < 1e-5


@settings(max_examples=12)
@given(
    hidden=st.lists(st.integers(1, 70), min_size=1, max_size=5),
    images=st.integers(2, 150),
    steps=st.integers(1, 7),
    rule=st.sampled_from(["discriminative", "cross-entropy", "nudged"]),
)
def test_an_mlp_of_any_shape(hidden, images, steps, rule):
    condition = RULES[rule] | {"network": MLP | {"hidden": hidden}, "train_steps": steps, "alpha_disc": 2}
    run, split = study_of(condition).run_settings("it", 0), random_images(images)
    assert gradient_error(network_for(run, split), split, run, "exact") < 1e-4


@pytest.mark.parametrize(("name", "shape"), [("pc-benchmark", (1, 28, 28)), ("vgg5", (3, 32, 32))])
def test_the_benchmarks_first_layers_are_right_although_they_hardly_move(name, shape):
    study, split = from_config({"study": name}), random_images(2, shape, 10)._replace(labels=np.array([9, 2]))
    run = study.run_settings("pc-se", 0).model_copy(update={"scaling": "symmetric"})
    network = network_for(run, split)
    assert 0 < gradient_error(network, split, run, "exact") < 1e-4


@pytest.mark.parametrize("rule", ["cross-entropy", "error-based", "bidirectional", "generative"])
def test_both_solvers_give_the_same_table_in_every_layer(rule):
    study = study_of(RULES[rule] | {"network": VGG, "step_size": 0.01})
    network, probe = network_for(study.run_settings("it", 0), SPLIT), study.probe_settings("it", None)
    exact, literal = (
        evaluate(network, SPLIT, probe.model_copy(update={"solver": name}), quiet)[0]
        for name in ("fast", "literal")
    )
    assert (exact.pop("solver")[0], literal.pop("solver")[0]) == ("exact", "literal")
    assert exact.dtypes.equals(literal.dtypes)
    for name in exact:
        np.testing.assert_allclose(
            exact[name], literal[name], 1e-3, 1e-7 if "logit" in name else 0, err_msg=name
        )


@pytest.mark.parametrize("steps", [1, 2, 6])
@pytest.mark.parametrize("rule", ["bidirectional", "generative", "cross-entropy", "papers"])
def test_what_the_classes_of_a_probe_share_changes_no_bit(rule, steps):
    study = study_of(RULES[rule] | {"network": VGG, "probe_steps": steps})
    network = network_for(study.run_settings("it", 0), SPLIT).eval()
    probe = ExactProbe(network, study.probe_settings("it", None).dynamics)
    images, labels = network.inputs(SPLIT, "symmetric")
    apart = [probe.clamped(images, torch.full_like(labels, k), Noise())[0] for k in range(network.classes)]
    assert torch.equal(probe(images, labels, Noise()).settled.total, torch.stack(apart, 1))


@pytest.mark.parametrize("rule", ["bidirectional", "incremental"])
def test_a_map_that_hands_back_its_input(rule):
    torch.manual_seed(0)
    up = [nn.Sequential(nn.Flatten(), nn.Linear(240, 9)), nn.Sequential(), nn.Linear(9, 9), nn.Linear(9, 4)]
    down = [nn.Sequential(nn.Linear(9, 240), nn.Unflatten(1, (2, 10, 12))), nn.Sequential()]
    network = Network(4, nn.ModuleList(up), nn.ModuleList([*down, nn.Linear(9, 9), nn.Linear(4, 9)]))
    run = study_of(RULES[rule] | {"network": MLP}).run_settings("it", 0)
    assert 0 < gradient_error(network, SPLIT, run, "exact") < 1e-4


@pytest.mark.parametrize("fault", ["start", "adjoint"])
def test_the_check_and_the_witness_notice_a_fault_in_the_exact_solver(monkeypatch, fault):
    study = study_of(RULES["discriminative"] | {"network": VGG}, epochs=2)
    run, probe = study.run_settings("it", 0), study.probe_settings("it", None)
    jobs = ((train_node, run.plain()), (evaluate_node, probe.plain()))
    before = [node.witness(given) for node, given in jobs]
    if fault == "start":
        monkeypatch.setattr(linear.Dense, "apply", lambda _, x, weight: np.abs(x @ weight.T))
    else:
        monkeypatch.setattr(linear.Dense, "adjoint_map", lambda it: lambda slope: -slope @ it.weight)
    network = network_for(run, SPLIT)
    assert gradient_error(network, SPLIT, run, "exact") > 0.1
    assert evaluate(network, SPLIT, probe, quiet)[1]["solver"] == "literal"
    for stored, (node, given_settings) in zip(before, jobs, strict=True):
        assert disagreement(stored, node.witness(given_settings)).startswith("exact in float32")


@pytest.mark.parametrize("rule", RULES)
def test_every_rule_has_a_witness_that_tells_it_from_a_neighbour(rule):
    condition = RULES[rule] | {"network": MLP, "scaling": "own"}
    ours, other = (
        study_of(condition | changes, epochs=2, validation_images=50)
        for changes in ({}, {"step_size": 0.11, "learning_rate": 3.1e-3})
    )
    for node, settings_of in (
        (train_node, lambda study: study.run_settings("it", 0).plain()),
        (evaluate_node, lambda study: study.probe_settings("it", None).plain()),
    ):
        witness = node.witness(settings_of(ours))
        assert "literal in float64" in witness and "exact in float32" in witness
        assert disagreement(witness, node.witness(settings_of(other)))


@pytest.mark.parametrize("name", ACTIVATIONS)
def test_an_activations_change_keeps_its_precision_however_small(name):
    module, random = ACTIVATIONS[name](), np.random.default_rng(0)
    operation = translated(module)
    x = np.concatenate([random.normal(0, 2, (1, 4000)), [[-200, 200, 1e-4]]], 1).astype("f4")
    exact = torch.tensor(x).double()
    np.testing.assert_allclose(operation.start(x), module(exact), rtol=1e-6, atol=1e-6)
    for size in (1e-9, 1e-5, kernels.NEAR, 3):
        shift = random.normal(0, size, x.shape).astype("f4")
        moved = (exact + torch.tensor(shift)).requires_grad_()
        change = (module(moved) - module(exact)).detach().numpy()
        assert np.linalg.norm(operation.move(shift) - change) < 3e-5 * np.linalg.norm(change)
        (slope,) = torch.autograd.grad(module(moved).sum(), moved)
        np.testing.assert_allclose(operation.back(np.ones_like(x)), slope, atol=2e-6)


def test_pooling_lets_the_smallest_shift_decide_a_tie_and_knows_that_gelu_dips():
    operation = translated(torch.nn.GELU(), torch.nn.MaxPool2d(2))
    x = np.array([[[1, -0.5], [1, -4]], [[1, -0.7], [0, -1]]], "f4")[None]
    np.testing.assert_allclose(operation.start(x).ravel(), F.gelu(torch.tensor([1.0, -4])), atol=1e-6)
    shift = np.zeros_like(x)
    shift[0, 1, 0, 0] = 1e-12
    assert operation.move(shift)[0, 0, 0, 0] == pytest.approx(1.0833e-12, rel=1e-4, abs=0)
    assert np.argwhere(operation.back(np.ones((1, 1, 1, 2), "f4"))[0]).tolist() == [[0, 1, 1], [1, 0, 0]]


@given(sizes=st.tuples(st.integers(1, 20), st.integers(1, 20), st.integers(1, 16)), flipped=st.booleans())
def test_the_compiled_product(sizes, flipped):
    random, (rows, depth, eighths) = np.random.default_rng(0), sizes
    a = random.random((depth, rows), "f4").T if flipped else random.random((rows, depth), "f4")
    b = random.random((depth, 8 * eighths), "f4")
    np.testing.assert_allclose(multiply(a, b), a.astype(float) @ b, rtol=1e-5)


def agrees_with_autograd(module, x, shift):
    """A module's operations, at x and at x + shift, against the module in float64."""
    precise, operation = copy.deepcopy(module).double(), translated(module)
    moved = (x.double() + shift).requires_grad_()
    start, end = precise(x.double()), precise(moved)
    slope = torch.randn(end.shape)
    end.backward(slope.double())
    found = operation.start(as_array(x)), operation.move(as_array(shift)), operation.back(as_array(slope))
    operation.learn(as_array(slope))
    pairs = [*zip(map(as_tensor, found), (start, end - start, moved.grad), strict=True)]
    pairs += [(a.grad, b.grad) for a, b in zip(module.parameters(), precise.parameters(), strict=True)]
    for ours, expected in pairs:
        assert (ours - expected).norm() <= 2e-5 * expected.norm()


@pytest.mark.parametrize("upsampled", [False, True])
@pytest.mark.parametrize(
    "widths", [(32, 16), (16, 48), (16, 128), (1, 16), (3, 32), (7, 16), (16, 3), (16, 1), (32, 9)]
)
@settings(max_examples=8)
@given(size=st.tuples(st.integers(1, 9), st.integers(1, 11), st.integers(1, 35)))
def test_each_form_of_a_convolution(widths, upsampled, size):
    torch.manual_seed(0)
    layers = [nn.Upsample(scale_factor=2)] if upsampled else []
    x, shift = torch.randn(2, size[0], widths[0], *size[1:])
    agrees_with_autograd(nn.Sequential(*layers, nn.Conv2d(*widths, 3, padding=1)), x, shift)


@pytest.mark.parametrize("units", [16, 24, 2300])
def test_a_dense_layer_beside_a_feature_map(units):
    torch.manual_seed(0)
    agrees_with_autograd(nn.Sequential(nn.Flatten(), nn.Linear(60, units)), *torch.randn(2, 7, 3, 4, 5))
    unflattened = nn.Sequential(nn.Linear(units, 60), nn.Unflatten(1, (3, 4, 5)))
    agrees_with_autograd(unflattened, *torch.randn(2, 7, units))


@pytest.mark.parametrize("inputs", [3, 32])
@pytest.mark.parametrize("varying", [(1, 1), (1, 10), (10, 1)])
def test_a_convolution_starts_with_exact_ties_where_its_input_is_flat_or_striped(inputs, varying):
    torch.manual_seed(0)
    x = torch.randn(2, inputs, *varying).expand(-1, -1, 10, 10)
    inner = translated(nn.Conv2d(inputs, 16, 3, padding=1)).start(as_array(x))[:, 1:-1, 1:-1]
    assert (inner == inner[:, : varying[0], : varying[1]]).all()


@pytest.mark.parametrize("training", [True, False])
@pytest.mark.parametrize("activation", [nn.GELU, nn.Tanh])
@pytest.mark.parametrize("size", [(4, 6), (5, 7)])
def test_pooled_batchnorm_with_gains_of_each_sign_and_sides_that_are_odd(training, activation, size):
    torch.manual_seed(0)
    norm = nn.BatchNorm2d(16, momentum=0).train(training)
    with torch.no_grad():
        norm.weight.normal_()[0] = 0
        norm.bias.normal_(-1)
    x, shift = torch.randn(2, 3, 16, *size)
    module = nn.Sequential(norm, activation(), nn.MaxPool2d(2), nn.Flatten())
    agrees_with_autograd(module, x + 1, shift)


@given(rows=st.integers(1, 300), vectors=st.integers(1, 10), order=st.sampled_from("CF"))
def test_the_gram_matrix(rows, vectors, order):
    b = np.random.default_rng(0).random((rows, 16 * vectors), "f4").copy(order)
    np.testing.assert_allclose(gram(b), b.T.astype(float) @ b, rtol=1e-5)
