"""The readings, the dissection and the decomposition, against answers worked out another way."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch
import torch.nn.functional as F
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from benchmarks.plain import Plain
from pcprobe.analysis.readouts import by_class
from pcprobe.data.batches import Split
from pcprobe.data.sources import load_split
from pcprobe.network.checkpoints import from_tensors
from pcprobe.studies.loading import from_config
from pcprobe.studies.six_conditions.decomposition import decomposition, layer_shares, matched_auroc2
from pcprobe.studies.six_conditions.dissection import dissect
from pcprobe.studies.six_conditions.measures import output_term, settling
from pcprobe.studies.six_conditions.nodes.read_series import read_series
from pcprobe.studies.six_conditions.series import reading

STUDY = from_config({"study": "six-conditions-quick"})


def quiet(*_):
    pass


@pytest.fixture(scope="module")
def case():
    """A plain network, ours with the same weights, six digits, and those as input."""
    torch.manual_seed(0)
    plain = Plain("stdpc-ce", 4, 8, 64).eval()
    split = Split(*(array[:6] for array in load_split(STUDY.data, Path(), train=False)))
    network = from_tensors(plain.state_dict())
    return plain, network, split, *network.inputs(split, "standardised")


@torch.no_grad()
def test_c3s_probe_does_not_settle_and_adds_the_cross_entropy_only_as_run(case):
    plain, network, split, x, labels = case
    (h, logits), clamps = plain(x), torch.eye(10)[:, None].expand(-1, 6, -1)
    generative = torch.stack([plain.energy(x, h, y) for y in clamps], 1)
    as_run, without = (
        reading(network, split, settings.model_copy(update={"images": 6}), quiet)[0]
        for settings in STUDY.probes(STUDY.main_runs("c3")[0])
    )
    np.testing.assert_allclose(by_class(without, "energy"), generative, rtol=1e-5)
    np.testing.assert_allclose(by_class(as_run, "energy"), generative - logits.log_softmax(1), rtol=1e-5)

    found, rows = read_series(without.assign(reading="c3")), range(6)
    top = np.array([[F.mse_loss(h[2][n], plain.generator.fc3(y)) / 2 for y in torch.eye(10)] for n in rows])
    first, second = generative.topk(2, largest=False).indices.T
    for name, expected in {
        "top_error_true": top[rows, labels],
        "top_error_others": [np.delete(top[n], labels[n]).mean() for n in rows],
        "log_softmax": logits.log_softmax(1)[rows, first],
        "log_softmax_margin": logits[rows, first] - logits[rows, second],
    }.items():
        np.testing.assert_allclose(found[name], expected, rtol=1e-4, err_msg=name)
    assert "label" not in found


def test_the_dissection_follows_the_plain_loop(case):
    plain, network, split, x, labels = case
    table = dissect(network, from_tensors(plain.state_dict()), split, STUDY.probe_settings("c1", 6), 0, quiet)
    assert table["network"].value_counts().to_dict() == {
        "trained": 6,
        "untrained": 6,
        "untrained on noise": 8,
    }
    y, trained = F.one_hot(labels, 10).float(), table[table["network"] == "trained"]
    h = [value.detach().requires_grad_() for value in plain(x)[0]]
    (z,), before = plain.settle(x, y, 13), plain.energy(x, h, y)
    for n, slope in enumerate(torch.autograd.grad(before.sum(), h)):
        shift = (z[n] - h[n]).detach()
        for name, value in (
            ("movement", shift.abs()),
            ("squared_shift", shift**2),
            ("gradient", slope.abs()),
        ):
            np.testing.assert_allclose(trained[f"{name}_{n + 1}"], value.flatten(1).mean(1), rtol=1e-3)
    np.testing.assert_allclose(trained["energy_before"], before.detach(), rtol=1e-5)
    np.testing.assert_allclose(trained["energy_after"], plain.energy(x, z, y).detach(), rtol=1e-5)
    lowest = torch.stack([plain.probe(x, k) for k in range(10)], 1).sort().values
    np.testing.assert_allclose(by_class(trained, "energy").sum(1), lowest[:, 0], rtol=1e-5)
    np.testing.assert_allclose(by_class(trained, "margin").sum(1), lowest[:, 1] - lowest[:, 0], atol=1e-7)
    assert layer_shares(table)["margin"].sum() == pytest.approx(
        (lowest[:, 1] - lowest[:, 0]).mean().item(), rel=1e-3
    )


def test_the_energies_on_the_scale_of_the_papers_script():
    constant = output_term(pd.DataFrame(columns=[f"logit_{k}" for k in range(10)]))
    assert constant == pytest.approx(F.cross_entropy(torch.eye(10), torch.arange(10)).item())
    layers = {"movement": (1, 3), "gradient": (5, 2), "squared_shift": (4, 9), "squared_size": (16, 900)}
    columns = {f"{name}_{n}": each for name, values in layers.items() for n, each in enumerate(values, 1)}
    table = pd.DataFrame(
        columns | {"network": ["untrained on noise"] * 8, "energy_before": 2, "energy_after": 1.5}
    )
    (row,) = settling(table, 3)
    expected = {
        "script_energy_before": 40,
        "script_energy_after": 36,
        "script_energy_drop": 0.1,
        "energy_drop": 0.25,
    }
    expected |= {
        "relative_movement_most": 0.5,
        "relative_movement_least": 0.1,
        "gradient_least": 2,
        "movement_most": 3,
    }
    assert {key: row[key] for key in expected} == pytest.approx(expected)


@given(st.integers(0, 10_000))
def test_matched_auroc2_counts_the_pairs_within_each_tenth(seed):
    random = np.random.default_rng(seed)
    correct, score, given_ = random.random(60) < 0.6, random.integers(5, size=60), random.permutation(60)
    wins = [
        (score[i] > score[j]) + (score[i] == score[j]) / 2
        for i in np.flatnonzero(correct)
        for j in np.flatnonzero(~correct)
        if given_[i] // 6 == given_[j] // 6
    ]
    assert matched_auroc2(correct, score, given_)[0] == pytest.approx(np.mean(wins))


def test_with_one_informative_tenth_the_test_is_mann_and_whitneys():
    random = np.random.default_rng(0)
    correct, score = np.r_[random.random(50) < 0.5, [True] * 450], random.normal(size=500)
    score[:50] += correct[:50]
    expected = stats.mannwhitneyu(
        score[:50][correct[:50]], score[:50][~correct[:50]], use_continuity=False, method="asymptotic"
    )
    assert matched_auroc2(correct, score, np.arange(500))[1] == pytest.approx(expected.pvalue)
    assert np.isnan(matched_auroc2(np.ones(500, bool), score, np.arange(500))).all()


@pytest.mark.parametrize("informative", [False, True])
def test_a_planted_decomposition_is_recovered(informative):
    random, count = np.random.default_rng(1), 20_000
    margin, residual = random.normal(1, 1, count), random.normal(0, 0.5, count)
    correct = random.random(count) < stats.norm.cdf(margin + informative * residual)
    readouts = pd.DataFrame(
        {
            "logit_0": margin,
            "logit_1": 0.0,
            "log_softmax": -np.logaddexp(0, -margin),
            "log_softmax_margin": margin,
        }
        | {"probe_margin": 0.5 * margin + 2 + residual, "probe_correct": correct}
        | {"top_error_true": 1.0, "top_error_others": 4.0, "top_error_least": correct}
    )
    found = decomposition(readouts)
    assert [found[key] for key in ("slope", "intercept", "r_squared")] == pytest.approx(
        [0.5, 2, 0.5], abs=0.02
    )
    assert (found["residual_p"] < 0.01) == (found["residual_auroc2_matched"] > 0.53) == informative
    assert found["top_error_ratio"] == 0.25
