import numpy as np
import pytest
import torch
import torch.nn.functional as F

from benchmarks.plain import Plain
from pcprobe.data.batches import Split, epoch_batches
from pcprobe.errors import InputError
from pcprobe.files import arrays_digest
from pcprobe.network import training
from pcprobe.network.checkpoints import from_tensors
from pcprobe.network.settings import Decoder
from pcprobe.network.training import Trainer
from pcprobe.pipeline.resume import ResumeFile


@pytest.fixture
def train(demo, digits, tmp_path):
    """Three epochs of three steps, the last of them a short batch."""

    def run(condition="stdpc-ce", name="a", stop=None, learning_rate=1e-3, **changes):
        schedule = demo.training.model_copy(update={"epochs": 3, "learning_rate": learning_rate})
        settings = demo.run_settings(condition, 5).model_copy(update={"training": schedule} | changes)
        trainer = Trainer("the run", settings, Split(*(array[:50] for array in digits)), 10)
        trainer.start = {key: value.clone() for key, value in trainer.network.state_dict().items()}
        trainer.seen = []

        def report(step, *_):
            if len(trainer.seen) == stop:
                raise KeyboardInterrupt
            trainer.seen.append(step)

        trainer.history = trainer.train(ResumeFile(tmp_path, name), report)
        trainer.bits = arrays_digest({key: value.numpy() for key, value in trainer.state.items()})
        return trainer

    return run


@pytest.mark.parametrize("condition", ["stdpc-ce", "stdpc-mse", "bpc"])
def test_training_follows_the_plain_loop_with_torchs_adamw(train, condition):
    ours = train(condition, max_steps=5)
    plain, run = Plain(condition, 8, 16, 128), ours.run
    plain.load_state_dict(ours.start)
    optimiser = torch.optim.AdamW(plain.parameters(), lr=1e-3, weight_decay=1e-4)
    for batch in [batch for epoch in (0, 1) for batch in epoch_batches(ours.split, run.training, 5, epoch)][
        :5
    ]:
        optimiser.zero_grad()
        plain.loss(*ours.network.inputs(batch, run.scaling)).backward()
        optimiser.step()
    assert [(row["step"], row["solver"]) for row in ours.history] == [(3, "fast"), (5, "fast")]
    for name, expected in plain.named_parameters():
        if name not in ("encoder.conv1.bias", "encoder.conv2.bias"):
            moved = (expected - ours.start[name]).norm()
            assert (ours.network.state_dict()[name] - expected).norm() < 0.03 * moved, name


def test_conditions_that_share_a_seed_share_their_start(train):
    one, other = train("stdpc-ce", "a", max_steps=1), train("bpc", "b", max_steps=1)
    torch.testing.assert_close(one.start, other.start, rtol=0, atol=0)
    assert one.bits != other.bits


@pytest.mark.parametrize("stop", [2, 3, 7])
def test_an_interrupted_run_carries_on_to_the_same_bits(train, monkeypatch, stop):
    whole = train(name="whole")
    monkeypatch.setattr(training, "SAVE_SECONDS", -1)
    with pytest.raises(KeyboardInterrupt):
        train(stop=stop)
    resumed = train()
    assert resumed.seen == list(range(stop, 9))
    assert (resumed.bits, resumed.history) == (whole.bits, whole.history)
    assert list(resumed.history[0]) == list(whole.history[0])


@pytest.mark.parametrize("damage", [lambda data: data[:-9], lambda data: data[:-1] + bytes([data[-1] ^ 1])])
def test_a_damaged_resume_file_is_not_used(train, tmp_path, damage):
    whole = train()
    (path,) = tmp_path.glob(".resume-*")
    path.write_bytes(damage(path.read_bytes()))
    again = train()
    assert again.seen[0] == 0 and again.bits == whole.bits


def test_outside_tolerance_the_run_is_literal(train):
    strict, literal = train(name="a", gradient_tolerance=1e-9), train(name="b", solver="literal")
    assert {row["solver"] for row in strict.history} == {"literal"}
    assert all(row["solver_error_after"] > 1e-9 for row in strict.history)
    assert strict.bits == literal.bits != train(name="c").bits


@pytest.mark.parametrize("stop", [None, 2, 4])
def test_an_epoch_that_ends_outside_tolerance_is_done_again_by_literal(train, monkeypatch, stop):
    literal, start = train(name="b", solver="literal"), train(name="c", max_steps=1).start["encoder.fc2.bias"]
    monkeypatch.setattr(training, "SAVE_SECONDS", -1)
    monkeypatch.setattr(
        training.Comparison, "gradient_error", lambda it: float(not it.network.encoder.fc2.bias.equal(start))
    )
    if stop:
        with pytest.raises(KeyboardInterrupt):
            train(stop=stop)
    redone = train()
    assert redone.bits == literal.bits
    assert [row["solver_error_rejected"] for row in redone.history] == [1.0, None, None]


def test_a_loss_that_is_not_finite_names_the_run(train):
    with pytest.raises(InputError, match=r"the run diverged: .* not finite"), np.errstate(all="ignore"):
        train(learning_rate=1e30)


def backpropagation(demo, **more):
    return {"dynamics": demo.run_settings("stdpc-ce", 5).dynamics.model_copy(update={"steps": 0}), **more}


def test_backpropagation_and_then_a_decoder_follow_plain_torch(demo, train):
    ours = train(**backpropagation(demo, decoder=Decoder(epochs=1, learning_rate=3e-3)))
    plain, run = Plain("stdpc-ce", 8, 16, 128), ours.run
    plain.load_state_dict(ours.start)
    g = plain.generator
    # Their gradient is rounding noise, which AdamW would turn into steps that the frozen encoder then feels.
    plain.encoder.conv1.bias.requires_grad = plain.encoder.conv2.bias.requires_grad = False

    def decoder_loss(x, _labels):
        with torch.no_grad():
            (h1, h2, h3), logits = plain.eval()(x)
        predicted = g.conv1(F.interpolate(h2, scale_factor=2)), g.fc2(h3).view_as(h2), g.fc3(logits)
        return sum(map(F.mse_loss, predicted, (h1, h2, h3)))

    for part, rate, epochs, loss in (
        (plain.encoder, 1e-3, (0, 1, 2), lambda x, labels: F.cross_entropy(plain(x)[1], labels)),
        (g, 3e-3, (3,), decoder_loss),
    ):
        optimiser = torch.optim.AdamW(part.parameters(), lr=rate, weight_decay=1e-4)
        for batch in (
            batch for epoch in epochs for batch in epoch_batches(ours.split, run.training, 5, epoch)
        ):
            optimiser.zero_grad()
            loss(*ours.network.inputs(batch, run.scaling)).backward()
            optimiser.step()
    assert [row["solver"] for row in ours.history] == ["fast"] * 4
    for name, found in ours.network.tensors().items():
        if name not in ("encoder.conv1.bias", "encoder.conv2.bias"):
            expected = plain.state_dict()[name]
            assert (found - expected).norm() < 0.03 * (expected - ours.start[name]).norm(), name


def test_backpropagation_leaves_the_generator_alone(demo, train):
    ours = train(**backpropagation(demo))
    changed = {
        name.split(".")[0]
        for name, value in ours.network.tensors().items()
        if not value.equal(ours.start[name])
    }
    assert changed == {"encoder"}


def test_a_kept_epoch_is_the_shorter_run_even_after_an_interruption(demo, train, monkeypatch):
    noisy = {"dynamics": demo.run_settings("stdpc-ce", 5).dynamics.model_copy(update={"noise": 0.01})}
    shorter, longer = train(name="b", max_steps=6, **noisy), train(name="c", **noisy)
    monkeypatch.setattr(training, "SAVE_SECONDS", -1)
    with pytest.raises(KeyboardInterrupt):
        train(stop=7, kept_epochs=(1, 2), **noisy)
    ours = train(kept_epochs=(1, 2), **noisy)
    for epoch, expected in ((2, shorter), (None, longer)):
        found = from_tensors(ours.network.tensors() | ours.kept, epoch)
        torch.testing.assert_close(found.tensors(), expected.network.tensors(), rtol=0, atol=0)


@pytest.mark.parametrize(("failures", "solver"), [(2, "fast"), (3, "literal")])
def test_a_check_fails_only_on_three_samples(train, monkeypatch, failures, solver):
    errors = iter([1.0] * failures)
    monkeypatch.setattr(training.Comparison, "gradient_error", lambda _: next(errors, 0.0))
    assert train().history[0]["solver"] == solver
