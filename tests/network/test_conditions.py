"""Energies and schedules beyond the paper's, and other devices."""

import numpy as np
import pytest
import torch
import torch.nn.functional as F
from pandas.testing import assert_frame_equal
from torch.testing import assert_close

from pcprobe.data.batches import Split
from pcprobe.errors import InputError
from pcprobe.network import runtime
from pcprobe.network.architectures.kind import Task
from pcprobe.network.checkpoints import RGB, from_tensors, initialised
from pcprobe.network.energy import Energy, last_states
from pcprobe.network.evaluation import evaluate
from pcprobe.network.noise import Noise
from pcprobe.network.settings import Dynamics
from pcprobe.network.training import Trainer
from pcprobe.pipeline.resume import ResumeFile
from pcprobe.studies.loading import from_config
from pcprobe.studies.six_conditions.dissection import dissect
from pcprobe.studies.six_conditions.series import reading

OLIVIERS = {"reduction": "sum", "tie_image": True, "reconstruct_image": True}
STANDARD = {"alpha_disc": 0, "readout": "mse"}
LANGEVIN = STANDARD | {"train_noise": 0.01, "probe_noise": 0.01, "train_samples": 2}
DECODER = STANDARD | {
    "train_steps": 0,
    "probe_steps": 0,
    "epochs": 1,
    "decoder": {"epochs": 1, "learning_rate": 1e-3},
}


def quiet(*_):
    pass


def trained(digits, folder, changes, device="cpu", name="a"):
    study = from_config({"conditions": {"bpc": {"train_steps": 4, "probe_steps": 4} | changes}})
    run = study.run_settings("bpc", 1).model_copy(update={"max_steps": 3})
    trainer = Trainer("it", run, Split(digits.images[:40], digits.labels[:40]), 10, device)
    history = trainer.train(ResumeFile(folder, name), quiet)
    table, facts = evaluate(trainer.network, digits, study.probe_settings("bpc", 3), quiet)
    return trainer.network, table, {history[0]["solver"], facts["solver"]}


def test_the_summed_energy_with_both_image_terms(demo, digits):
    network = initialised(demo.network, Task(RGB, 10, reconstructs=True), 0).double().eval()
    x, labels = network.inputs(Split(digits.images[:1], digits.labels[:1]), "symmetric")
    dynamics = Dynamics(alpha_gen=0.5, alpha_disc=2, steps=2, step_size=0.01, momentum=0.5, **OLIVIERS)
    h, y, g = network.sweep(x)[0], network.one_hot(labels), network.generator

    def by_hand(z1, z2, z3):
        down = [
            g.conv0(F.interpolate(z1, 32)),
            g.conv1(F.interpolate(z2, 16)),
            g.fc2(z3).view_as(z2),
            g.fc3(y),
        ]
        up = [network.up[level](below) for level, below in enumerate((x, z1, z2, z3))]
        pairs = (zip((x, z1, z2, z3), down, strict=True), zip((z1, z2, z3, y), up, strict=True))
        generative, discriminative = (sum(((a - b) ** 2).sum() / 2 for a, b in each) for each in pairs)
        return 0.5 * generative + 2 * discriminative

    z = [value.detach().clone().requires_grad_() for value in h]
    descent = torch.optim.SGD(z, lr=0.01, momentum=0.5)
    for _ in range(2):
        descent.zero_grad()
        by_hand(*z).backward()
        descent.step()
    energy = Energy(network, dynamics, x, h, y)
    assert_close(energy.settle(), [z])
    assert_close(energy.parts(z).total[0], by_hand(*z))


def test_noise_has_its_stated_size_and_depends_on_its_key_alone():
    dynamics = Dynamics(alpha_gen=1, alpha_disc=0, steps=25, step_size=0.01, momentum=0.5, noise=0.1)
    a, again, b = (
        last_states([torch.zeros(1, 20_000)], lambda _t, z, _m: [0 * z[0]], dynamics, Noise(key))[0][0][0]
        for key in ((1, 2), (1, 2), (2, 1))
    )
    assert a.std() == pytest.approx(0.5, rel=0.02) and a.equal(again) and abs(np.corrcoef(a, b)[0, 1]) < 0.03


@pytest.mark.parametrize(
    ("changes", "solvers"),
    [
        ({"tie_image": True}, {"fast"}),
        ({"network": {"channels": [8, 16, 32, 256], "hidden": 64}}, {"fast"}),
        ({"probe_noise": 0.01}, {"fast", "literal"}),
        ({"train_noise": 0.01, "probe_noise": 0.01}, {"literal"}),
        (LANGEVIN, {"fast"}),
        (DECODER, {"fast", "literal"}),
        (OLIVIERS, {"exact"}),
    ],
)
def test_each_condition_gets_its_solver_and_repeats_itself(digits, tmp_path, changes, solvers):
    (network, table, used), (_, again, _) = (trained(digits, tmp_path, changes, name=name) for name in "ab")
    assert used == solvers
    assert table.equals(again)
    assert_close(from_tensors(network.tensors()).tensors(), network.tensors(), rtol=0, atol=0)


@pytest.mark.parametrize("changes", [{}, STANDARD, LANGEVIN, DECODER, OLIVIERS | {"train_noise": 0.01}])
def test_no_tensor_is_made_on_the_default_device(digits, tmp_path, changes):
    """One that were would meet the network's on a GPU. Here it lands on `meta`, which has no values."""
    expected = trained(digits, tmp_path, changes)[1]
    with torch.device("meta"):
        assert trained(digits, tmp_path, changes, name="b")[1].equals(expected)


def test_choosing_a_device(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    assert [runtime.chosen_device(name).type for name in ("cpu", "auto", "cuda")] == ["cpu", "cuda", "cuda"]
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    assert runtime.chosen_device("auto").type == "cpu"
    with pytest.raises(InputError, match="no CUDA device"):
        runtime.chosen_device("cuda")


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")
@pytest.mark.parametrize("changes", [{}, STANDARD, OLIVIERS, DECODER, LANGEVIN])
def test_cuda_agrees_with_the_cpu_and_repeats_itself(digits, tmp_path, changes):
    (_, expected, solvers), device = trained(digits, tmp_path, changes), runtime.prepare(1, "cuda")
    (_, table, used), (_, again, _) = (trained(digits, tmp_path, changes, device, name) for name in "bc")
    assert table.equals(again)
    assert used == solvers
    if changes is not LANGEVIN:  # CUDA draws other noise.
        np.testing.assert_allclose(table["energy_0"], expected["energy_0"], rtol=2e-2)


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")
def test_cuda_reads_and_dissects_a_network_as_the_cpu_does(digits, tmp_path):
    network, tables = trained(digits, tmp_path, STANDARD)[0], []
    settings = from_config({"study": "six-conditions"}).probe_settings("c1", 6)
    for device in ("cpu", runtime.prepare(1, "cuda")):
        ours, other = (from_tensors(network.tensors()).to(device) for _ in range(2))
        tables.append(
            (reading(ours, digits, settings, quiet)[0], dissect(ours, other, digits, settings, 0, quiet))
        )
    for expected, found in zip(*tables, strict=True):
        assert_frame_equal(found, expected, rtol=1e-3, atol=1e-6)
