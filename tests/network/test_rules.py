"""Each learning rule under `literal`, against a plain statement of it and against known answers."""

import copy
import math
from itertools import pairwise

import numpy as np
import pytest
import torch
import torch.nn.functional as F
from network.helpers import MLP, RULES, network_for, quiet, random_images, study_of
from network.test_api import chain, closed_form
from pydantic import ValidationError
from torch import nn
from torch.testing import assert_close

from pcprobe.data.batches import epoch_batches, hold_out
from pcprobe.errors import InputError
from pcprobe.network import training
from pcprobe.network.base import Network
from pcprobe.network.checkpoints import from_tensors
from pcprobe.network.checks import Comparison, gradients
from pcprobe.network.conditions import Condition
from pcprobe.network.energy import Energy
from pcprobe.network.evaluation import evaluate
from pcprobe.network.noise import Noise
from pcprobe.network.objective import Lesson
from pcprobe.network.probe import LiteralProbe
from pcprobe.network.settings import Schedule
from pcprobe.network.training import Trainer
from pcprobe.pipeline.resume import ResumeFile

SPLIT = random_images(20)
SCHEDULE = {"warm_up": 0.25, "peak": 1.1, "final": 0.1}


def plain_energy(network, rule, x, z, y):
    layers, total = [x, *z, y], 0
    for n, (below, above) in enumerate(pairwise(layers)):
        if rule["rule"] != "generative":
            u = network.up[n](below)
            entropy = rule.get("loss") == "cross_entropy" and above is y
            total = total + (-(y * u.log_softmax(1)).sum(1) if entropy else ((above - u) ** 2).sum(1) / 2)
        if rule["rule"] in ("generative", "bidirectional"):
            error = (below - network.down[n](above)).flatten(1)
            total = total + rule.get("alpha_gen", 1) * (error**2).sum(1) / 2
    return total


def plain_settling(network, rule, x, y, each_step=None):
    z = [y if rule["rule"] == "generative" else x]
    for step in network.down[:0:-1] if rule["rule"] == "generative" else network.up[:-1]:
        z.append(step(z[-1]).detach().requires_grad_())
    z = z[:0:-1] if rule["rule"] == "generative" else z[1:]
    descent = torch.optim.SGD(z, lr=rule["step_size"], momentum=rule["momentum"])
    for _ in range(rule["train_steps"]):
        energy = plain_energy(network, rule, x, z, y)
        for latent, slope in zip(z, torch.autograd.grad(energy.sum(), z, retain_graph=True), strict=True):
            latent.grad = slope
        if each_step:
            each_step(energy.mean())
        descent.step()
    return [latent.detach() for latent in z]


def plain_training(network, rule, run):
    """With torch's AdamW, and a schedule that is T times as long for incremental PC."""
    updates = 4 * (rule["train_steps"] if rule["rule"] == "incremental" else 1)
    optimiser = torch.optim.AdamW(network.parameters(), lr=3e-3, weight_decay=0.5)

    def multiple(n):
        warm = updates / 4
        return (
            1 + 0.1 * n / warm if n < warm else 0.6 + 0.5 * math.cos(math.pi * (n - warm) / (updates - warm))
        )

    rates = torch.optim.lr_scheduler.LambdaLR(optimiser, multiple)

    def learn(loss):
        optimiser.zero_grad()
        loss.backward(inputs=list(network.parameters()))
        optimiser.step()
        rates.step()

    for epoch, beta in enumerate((-0.5, -0.7) if "nudging" in rule else (1, 1)):
        for batch in list(epoch_batches(SPLIT, run.training, 0, epoch))[:2]:
            x, labels = network.inputs(batch, "symmetric")
            y, u = network.one_hot(labels), network.sweep(x)[1]
            if rule["rule"] == "backpropagation":
                learn(F.cross_entropy(u, labels))
            elif rule["rule"] == "incremental":
                plain_settling(network, rule, x, y, learn)
            else:
                y = (u - beta * (u - y)).detach()
                loss = plain_energy(network, rule, x, plain_settling(network, rule, x, y), y).mean() / beta
                if "contrastive" in rule:
                    clamps = [network.one_hot(torch.full_like(labels, k)) for k in range(4)]
                    each = [
                        plain_energy(network, rule, x, plain_settling(network, rule, x, k), k) for k in clamps
                    ]
                    loss = loss + rule["contrastive"] * F.cross_entropy(-torch.stack(each, 1), labels)
                learn(loss)


def trained(rule, folder, report=quiet, **changes):
    study = study_of(
        rule | {"network": MLP, "weight_decay": 0.5},
        epochs=2,
        batch_size=8,
        drop_last=True,
        schedule=SCHEDULE,
        **changes,
    )
    trainer = Trainer("it", study.run_settings("it", 0), SPLIT, 4)
    trainer.start = copy.deepcopy(trainer.network)
    trainer.history = trainer.train(ResumeFile(folder, "it"), report)
    return study, trainer


@pytest.mark.parametrize("solver", ["exact", "literal"])
@pytest.mark.parametrize("name", sorted(set(RULES) - {"papers", "error-based"}))
def test_training_follows_a_plain_statement_of_the_rule(tmp_path, monkeypatch, name, solver):
    monkeypatch.setattr(Trainer, "solver", lambda *_: solver)
    ours = trained(RULES[name], tmp_path)[1]
    plain = copy.deepcopy(ours.start).double()
    plain_training(plain, RULES[name], ours.run)
    assert [row["step"] for row in ours.history] == [2, 4]
    for found, expected, start in zip(
        *(each.parameters() for each in (ours.network, plain, ours.start)), strict=True
    ):
        assert (found - expected).norm() <= 2e-3 * (expected - start).norm()


@pytest.mark.parametrize("rule", ["discriminative", "error_based"])
def test_the_probe_of_a_linear_chain_is_the_closed_form(rule):
    maps, _, _, x = chain([4, 5, 6, 3])
    dynamics = Condition(rule=rule, train_steps=120, step_size=0.3, momentum=0.6).probe_dynamics(None)
    reading = LiteralProbe(Network(3, nn.ModuleList(maps), ()), dynamics)(
        x, torch.zeros(7, dtype=int), Noise()
    )
    assert_close(reading.settled.total, closed_form(maps, x), rtol=1e-9, atol=0)


@pytest.mark.parametrize("loss", ["squared_error", "cross_entropy"])
def test_states_and_errors_settle_at_one_equilibrium_and_errors_reach_every_layer_at_once(loss):
    def settled(rule, steps):
        condition = {"rule": rule, "loss": loss, "train_steps": steps, "step_size": 0.3, "momentum": 0.6}
        run = study_of(condition | {"network": MLP}).run_settings("it", 0)
        network = network_for(run, SPLIT).double()
        x, labels = network.inputs(SPLIT, "symmetric")
        start = network.sweep(x)[0]
        (state,) = Energy(network, run.dynamics, x, start, network.one_hot(labels)).settle()
        return [z - h for z, h in zip(state, start, strict=True)]

    assert_close(settled("discriminative", 130), settled("error_based", 130), rtol=0, atol=1e-10)
    assert [bool(shift.any()) for shift in settled("discriminative", 1)] == [False, False, True]
    assert all(shift.any() for shift in settled("error_based", 1))


def test_the_distance_from_backpropagation():
    def distance(rule):
        run = study_of(rule | {"network": MLP}).run_settings("it", 0)
        return run, Comparison("literal", network_for(run, SPLIT), SPLIT, run).distance()

    rule = RULES["discriminative"] | {"step_size": 0.4}
    run, found = distance(rule)
    network = network_for(run, SPLIT).double()
    x, labels = network.inputs(SPLIT, "symmetric")
    (h, u), y = network.sweep(x), network.one_hot(labels)
    z, weights = plain_settling(network, rule, x, y), list(network.up[2].parameters())
    losses = plain_energy(network, rule, x, z, y).sum(), F.mse_loss(u, y)
    slopes = (torch.cat([g.flatten() for g in torch.autograd.grad(loss, weights)]) for loss in losses)
    assert 0.999 > found["gradient_cosine_3"] == pytest.approx(F.cosine_similarity(*slopes, dim=0).item())
    assert found["relative_movement_1"] == pytest.approx(((z[0] - h[0]).norm() / h[0].norm()).item())
    assert list(distance(RULES["backpropagation"])[1].values()) == pytest.approx([0] * 3 + [1] * 4)


def test_literal_keeps_a_first_layers_gradient_that_float32_would_lose():
    run = study_of(RULES["discriminative"] | {"network": MLP, "step_size": 0.002}).run_settings("it", 0)
    single, double = network_for(run, SPLIT), network_for(run, SPLIT).double()
    for network in (single, double):
        gradients("literal", network, SPLIT, run, Lesson())
    assert double.like.grad.abs().max() < 1e-8
    assert (single.like.grad - double.like.grad).norm() < 1e-4 * double.like.grad.norm()


@pytest.mark.parametrize("name", ["discriminative", "generative"])
def test_validation_and_own_scaling_use_the_right_images(tmp_path, name):
    study, trainer = trained(RULES[name] | {"scaling": "own"}, tmp_path, validation_images=4)
    rest, held = hold_out(SPLIT, 4)
    assert sorted(map(bytes, [*rest.images, *held.images])) == sorted(map(bytes, SPLIT.images))
    settings = study.probe_settings("it", None)
    network = from_tensors(trainer.network.tensors(), None, SPLIT.shape, settings)
    x = network.inputs(rest, "own")[0]
    assert_close(
        torch.std_mean(x, (0, 2, 3), correction=0), (torch.ones(2), torch.zeros(2)), rtol=0, atol=1e-5
    )
    table = evaluate(network, held, settings, quiet)[0]
    logits, energies = (table.filter(regex=f"^{kind}_").to_numpy() for kind in ("logit", "energy"))
    assert np.isnan(logits).all() == (name == "generative")
    predicted = energies.argmin(1) if name == "generative" else logits.argmax(1)
    assert trainer.history[-1]["validation_accuracy"] == np.mean(predicted == held.labels)


@pytest.mark.parametrize("name", ["nudged", "incremental"])
def test_an_interrupted_run_carries_on_to_the_same_bits(tmp_path, monkeypatch, name):
    def interrupt(step, *_):
        if step == 3:
            raise KeyboardInterrupt

    whole = trained(RULES[name], tmp_path / "whole", validation_images=3)[1]
    monkeypatch.setattr(training, "SAVE_SECONDS", -1)
    with pytest.raises(KeyboardInterrupt):
        trained(RULES[name], tmp_path, interrupt, validation_images=3)
    resumed = trained(RULES[name], tmp_path, validation_images=3)[1]
    assert_close(resumed.state, whole.state, rtol=0, atol=0)
    assert resumed.history == whole.history and whole.history[0]["solver"] == "exact"


def test_a_linear_schedule():
    schedule = Schedule(warm_up=0.2, initial=0, peak=2, final=1, fall="linear")
    assert [schedule.multiple(done) for done in (0, 0.1, 0.2, 0.6, 1, 3)] == pytest.approx(
        [0, 1, 2, 1.5, 1, 1]
    )


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"alpha_gen": 1}, "alpha_gen cannot be changed under the rule discriminative"),
        ({"train_steps": 0}, "needs train_steps above 0"),
        ({"rule": "bidirectional"}, "alpha_gen\n  Field required"),
        ({"rule": "bidirectional", "alpha_gen": 0}, "needs an alpha_gen above 0"),
        ({"rule": "backpropagation"}, "train_steps cannot be changed"),
        ({"rule": "papers", "loss": "cross_entropy"}, "loss cannot be changed"),
        ({"nudging": {"beta": 0}}, "cannot be 0"),
        ({"network": {"kind": "transformer"}}, r"give a `kind` \(mlp, vgg, residual\)"),
    ],
)
def test_a_contradiction_is_named(changes, message):
    with pytest.raises(ValidationError, match=message):
        Condition(**RULES["discriminative"] | changes)


@pytest.mark.parametrize(
    ("condition", "changes", "message"),
    [
        ({"network": {"kind": "vgg", "channels": [4] * 4}}, {}, "10×12 are too small"),
        ({"network": {"channels": [4, 4], "hidden": 8}}, {}, "multiples of 4, not 10×12"),
        ({"network": MLP | {"batch_norm": True}}, {"batch_size": 19}, "batch of one image"),
        ({"network": MLP}, {"batch_size": 21, "drop_last": True}, "do not fill one batch"),
        ({"network": MLP}, {"validation_images": 20}, "only 20 training images"),
        ({"network": MLP, "scaling": "standardised"}, {}, "for RGB images"),
        ({"network": MLP, "step_size": 1e9}, {}, "it diverged"),
    ],
)
def test_a_run_that_cannot_work_says_why(tmp_path, condition, changes, message):
    run = study_of(RULES["discriminative"] | condition, **changes).run_settings("it", 0)
    with pytest.raises(InputError, match=message):
        Trainer("it", run, SPLIT, 4).train(ResumeFile(tmp_path, "it"), quiet)
