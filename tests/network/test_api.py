"""`pcprobe.probe`, against the closed form for linear chains."""

import runpy
from itertools import pairwise
from pathlib import Path

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from torch.testing import assert_close

import pcprobe
from pcprobe.errors import InputError
from pcprobe.network import api

SCHEDULE = {"classes": 3, "steps": 20, "step_size": 0.3}


def chain(widths, seed=0, dtype=torch.float64):
    torch.manual_seed(seed)
    maps = [torch.nn.Linear(*pair, dtype=dtype) for pair in pairwise(widths)]

    def start(x):
        return [torch.nn.Sequential(*maps[:n])(x) for n in range(1, len(maps))]

    def energy(x, latents, clamp):
        pairs = zip(maps, pairwise([x, *latents, clamp]), strict=True)
        return sum((above - f(below)).square().sum(1) for f, (below, above) in pairs) / 2

    return maps, energy, start, torch.randn(7, widths[0], dtype=dtype)


def closed_form(maps, x):
    """½ rᵀS⁻¹r, where r is the clamp minus the output, and S = I + Σ JJᵀ over the hidden layers."""
    identity = torch.eye(maps[-1].out_features, dtype=x.dtype)
    jacobian, spread = identity, identity
    for layer in reversed(maps[1:]):
        jacobian = jacobian @ layer.weight
        spread = spread + jacobian @ jacobian.T
    r = identity - torch.nn.Sequential(*maps)(x)[:, None]
    return ((r @ spread.inverse()) * r).sum(2).detach() / 2


@settings(max_examples=8)
@given(widths=st.lists(st.integers(2, 6), min_size=3, max_size=5), seed=st.integers(0, 99))
def test_a_linear_chain_settles_at_the_closed_form(widths, seed):
    maps, energy, start, x = chain(widths, seed)
    found = pcprobe.probe(energy, start, x, classes=widths[-1], steps=150, step_size=0.3, momentum=0.7)
    expected = closed_form(maps, x)
    assert_close(found.energies, expected, rtol=1e-9, atol=0)
    assert found.prediction.equal(expected.argmin(1))
    assert_close(found.margin, expected.sort(1).values.diff(dim=1)[:, 0])
    assert all(layer.weight.grad is None for layer in maps)


def test_the_steps_are_torchs_sgd_and_the_movement_is_theirs():
    _, energy, start, x = chain([4, 5, 6, 3])
    latents = [h.detach().requires_grad_() for h in start(x)]
    descent, clamp = torch.optim.SGD(latents, lr=0.1, momentum=0.5), torch.eye(3).double()[[2] * 7]
    for _ in range(3):
        descent.zero_grad()
        energy(x, latents, clamp).sum().backward()
        descent.step()
    found = pcprobe.probe(energy, start, x.numpy(), classes=3, steps=3, step_size=0.1, momentum=0.5)
    assert_close(found.energies[:, 2], energy(x, latents, clamp))
    moved = [(z - h).abs().mean(1) for z, h in zip(latents, start(x), strict=True)]
    assert_close(found.movement[:, 2], torch.stack(moved, 1))


@pytest.mark.parametrize("elements", [1, 70, 200])
def test_batches_change_nothing_and_stay_small(monkeypatch, elements):
    _, energy, start, x = chain([4, 5, 3])
    whole, sizes = pcprobe.probe(energy, start, x, **SCHEDULE), []
    monkeypatch.setattr(api, "BATCH_ELEMENTS", elements)
    batched = pcprobe.probe(lambda *a: sizes.append(len(a[0])) or energy(*a), start, x, **SCHEDULE)
    assert_close(vars(batched), vars(whole))
    assert max(sizes) <= max(elements // 12, 2)


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float32])
def test_it_keeps_the_precision_and_device_even_in_inference_mode(dtype):
    _, energy, start, x = chain([4, 5, 3], dtype=dtype)
    with torch.inference_mode():
        found = pcprobe.probe(energy, start, x.clone(), **SCHEDULE)
    assert (found.energies.dtype, found.movement.dtype, found.energies.device) == (dtype, dtype, x.device)


_, ENERGY, START, X = chain([4, 5, 3])


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"step_size": 3}, r"diverged: the energy of row 0 under class 0 went from .* below 3"),
        ({"step_size": 1e30}, "diverged"),
        ({"energy": lambda *a: ENERGY(*a).sum()}, r"one value per row, of shape \(21,\), .* shape \(\)"),
        ({"energy": lambda *a: ENERGY(*a)[:, None]}, r"shape \(21, 1\)"),
        ({"energy": lambda *a: ENERGY(*a).detach()}, "no gradient at the latents"),
        ({"energy": lambda x, _z, y: ENERGY(x, START(x), y)}, "no gradient at the latents"),
        ({"start": lambda x: START(x)[0]}, "start must return a list"),
        ({"start": lambda x: [START(x)[0].T]}, "latent 0 is a torch.float64 tensor of shape"),
        ({"inputs": X.index_fill(0, torch.tensor(4), torch.nan)}, "row 4 under class 0 is not finite before"),
        ({"inputs": X[:0]}, "at least one row"),
        ({"classes": 1}, "classes: "),
        ({"momentum": 1}, "momentum: "),
    ],
)
def test_a_mistake_is_named(changes, message):
    with pytest.raises(InputError, match=message):
        pcprobe.probe(**{"energy": ENERGY, "start": START, "inputs": X} | SCHEDULE | changes)


def test_the_example_probes_a_network_that_has_learnt(capsys):
    found = runpy.run_path(str(Path(__file__).parents[2] / "examples/probe_network.py"))
    assert (found["result"].prediction == found["labels"][1000:]).float().mean() > 0.85
    assert "probe    accuracy" in capsys.readouterr().out
