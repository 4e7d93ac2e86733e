"""Noisy settling: `fast` against `literal` on the same noise, and against the plain loop in distribution."""

from functools import cache

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from network.helpers import gradient_error
from scipy.stats import ks_2samp

from benchmarks.plain import Plain
from pcprobe.data.batches import Split
from pcprobe.network.architectures.kind import Task
from pcprobe.network.checkpoints import RGB, from_tensors, initialised
from pcprobe.network.checks import probe_errors
from pcprobe.network.evaluation import evaluate
from pcprobe.network.noise import Noise
from pcprobe.network.objective import Lesson
from pcprobe.network.papers.gradients import fast_gradients
from pcprobe.network.papers.probe import FastProbe
from pcprobe.network.rules import literal_gradients
from pcprobe.studies.loading import from_config

PAPER = from_config({"study": "six-conditions"})
IMAGE, LABEL = torch.randn(1, 3, 32, 32, generator=torch.Generator().manual_seed(0)), torch.tensor([3])
STEPS, SIGMA, DRAWS, LEVEL = 12, 0.1, 120, 1e-3


def first(split, count):
    return Split(*(array[:count] for array in split))


def plain(condition):
    torch.manual_seed(1)
    model = Plain(condition, 4, 8, 64)
    model.train_steps, model.probe_steps, model.sigma = STEPS, STEPS, SIGMA
    return model


def dynamics(condition, sigma):
    return PAPER.run_settings(condition, 0).dynamics.model_copy(update={"steps": STEPS, "noise": sigma})


def features(model, loss):
    """The loss, and of each gradient tensor its size and a fixed projection."""
    slopes = [value.grad for name, value in model.named_parameters() if "bias" not in name]
    return [loss, *(g.norm().item() for g in slopes), *(g.flatten()[::7].sum().item() for g in slopes)]


@cache
def plain_steps(condition):
    model, rows = plain(condition), []
    for _ in range(DRAWS):
        model.zero_grad()
        loss = model.loss(IMAGE, LABEL)
        loss.backward()
        rows.append(features(model, loss.item()))
    return np.array(rows)


@pytest.mark.parametrize("condition", ["c5", "c6"])
@pytest.mark.parametrize("scale", [1, 0.95, 1.05])
def test_training_steps_agree_with_the_plain_loop_in_distribution_only_at_the_right_noise(condition, scale):
    network, rows = from_tensors(plain(condition).state_dict()), []
    for n in range(DRAWS):
        losses = fast_gradients(
            network, IMAGE, LABEL, dynamics(condition, SIGMA * scale), Lesson("cross_entropy", Noise((n,)))
        )
        rows.append(features(network, sum(losses)))
    theirs = plain_steps(condition)
    # The readout's own gradient has no noise.
    varying = theirs.std(0) > 1e-5 * np.abs(theirs).mean(0)
    p = ks_2samp(np.array(rows)[:, varying], theirs[:, varying]).pvalue
    assert len(p) > 12 and (p.min() * len(p) > LEVEL) == (scale == 1)


@pytest.mark.parametrize("scale", [1, 0.97, 1.03])
def test_the_probe_agrees_with_the_plain_loop_in_distribution_only_at_the_right_noise(scale):
    model, images = plain("c5").eval(), IMAGE.expand(200, -1, -1, -1)
    theirs = torch.stack([model.probe(images, k) for k in (0, 1)], 1)
    probe = FastProbe(from_tensors(model.state_dict()).eval(), dynamics("c5", SIGMA * scale))
    ours = probe(images, LABEL.expand(200), Noise()).settled.total[:, :2]
    assert (ks_2samp(ours, theirs).pvalue.min() > LEVEL) == (scale == 1)
    # Classes that shared their noise would differ by far less.
    assert ks_2samp(ours[:, 0] - ours[:, 1], theirs[:, 0] - theirs[:, 1]).pvalue > LEVEL


@pytest.mark.parametrize("condition", ["c5", "c6"])
def test_literal_is_the_plain_loop_on_the_same_noise(monkeypatch, condition):
    model = plain(condition).double()
    network, images = from_tensors(model.state_dict()).double(), IMAGE.double()
    losses = literal_gradients(network, images, LABEL, dynamics(condition, SIGMA), Lesson("cross_entropy"))
    draws = {h.shape: Noise().increments(n, h) for n, h in enumerate(network.sweep(images)[0])}
    monkeypatch.setattr(torch, "randn_like", lambda like: next(draws[like.shape]))
    loss = model.loss(images, LABEL)
    loss.backward()
    np.testing.assert_allclose(features(network, sum(losses)), features(model, loss.item()), rtol=1e-7)


@settings(max_examples=12)
@given(steps=st.integers(1, 20), share=st.floats(0, 1), sigma=st.sampled_from([0, 1e-3, 1e-2]))
def test_fast_follows_literal_on_the_same_noise(demo, digits, steps, share, sigma):
    run = PAPER.run_settings("c6", 0)
    schedule = {"steps": steps, "samples": max(1, round(share * steps)), "noise": sigma}
    run = run.model_copy(update={"dynamics": run.dynamics.model_copy(update=schedule)})
    assert 0 < gradient_error(initialised(demo.network, Task(RGB, 10), 3), first(digits, 4), run) < 2e-3


def test_mcpcs_spread_is_the_mean_of_what_the_states_add(digits, demo):
    """With much noise the spread is a tenth of the loss, and many images average its own noise away."""
    network, schedule = initialised(demo.network, Task(RGB, 10), 0), dynamics("c6", 1.0)
    batch, found = network.inputs(first(digits, 64), "symmetric"), []
    for solver in (fast_gradients, literal_gradients):
        losses = solver(network, *batch, schedule, Lesson("none", Noise(replayed=True)))
        found.append([*losses[:2], *((g.grad * g).sum().item() for g in network.generator.parameters())])
    np.testing.assert_allclose(*found, rtol=1e-2, atol=1e-4)


@pytest.mark.parametrize("sigma", [1e-3, 1e-1, 1])
def test_the_papers_sweep_is_inside_the_regime(digits, sigma):
    probe = PAPER.probe_settings("c5", None, probe_noise=sigma).model_copy(update={"check_images": 2})
    energy, movement = probe_errors(
        "fast", initialised(PAPER.network, Task(RGB, 10), 1).eval(), digits, probe
    )
    assert 0 < energy < 2e-5 and 0 < movement < 2e-4


def test_the_probes_noise_is_fresh_for_each_seed_and_batch(demo, digits):
    network, same = (
        initialised(demo.network, Task(RGB, 10), 0),
        Split(*(array[[0] * 129] for array in digits)),
    )
    a, again, b = (
        evaluate(
            network, same, PAPER.probe_settings("c5", None, None, seed, probe_noise=0.1, probe_steps=2), print
        )[0]["energy_0"]
        for seed in (1, 1, 2)
    )
    assert a.tolist() == again.tolist() and len({*a, *b}) == 258
