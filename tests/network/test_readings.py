"""The measurements beyond the probe, and the grid, against answers worked out by other means."""

from itertools import pairwise

import numpy as np
import pytest
import torch
from network.helpers import MLP, RULES, VGG, gradient_error, network_for, quiet, random_images, study_of
from scipy.spatial.distance import cdist
from sklearn.covariance import LedoitWolf
from torch import nn

from pcprobe.network.base import Network
from pcprobe.network.evaluation import evaluate
from pcprobe.network.features import Distances
from pcprobe.network.linearised import linearised_energies
from pcprobe.network.noise import Noise
from pcprobe.network.probe import LiteralProbe
from pcprobe.network.readings import Readings
from pcprobe.network.series import read_series
from pcprobe.network.settings import Dynamics
from pcprobe.network.solvers import candidate
from pcprobe.network.trajectory import Path, energy_variance, unclamped_energies

IMAGES = torch.from_numpy(np.random.default_rng(0).normal(size=(5, 6)))
CLASSES = torch.tensor([0, 1, 2, 0, 1])
PAPERS = {"train_steps": 6, "step_size": 0.05, "momentum": 0.5, "network": {"channels": [8], "hidden": 16}}


def linear_chain(*widths):
    torch.manual_seed(0)
    pairs = list(pairwise(widths))
    up, down = [nn.Linear(a, b) for a, b in pairs], [nn.Linear(b, a) for a, b in pairs]
    return Network(widths[-1], nn.ModuleList(up), nn.ModuleList(down)).double().requires_grad_(False)


def dynamics(**changes):
    usual = {"rule": "discriminative", "alpha_gen": 0, "alpha_disc": 1, "reduction": "sum", "tie_image": True}
    return Dynamics(**usual | {"steps": 300, "step_size": 0.3, "momentum": 0.5} | changes)


@pytest.mark.parametrize("changes", [{}, {"alpha_disc": 0.5, "reduction": "mean", "step_size": 2}])
def test_a_linear_chain_settles_at_its_linearised_energies(changes):
    network, settling = linear_chain(6, 5, 4, 3), dynamics(**changes)
    settled = LiteralProbe(network, settling)(IMAGES, CLASSES, Noise()).settled.total
    assert linearised_energies(network, settling, IMAGES) == pytest.approx(settled, rel=1e-8)


def test_a_path_that_decays_geometrically_has_that_rate_and_autocorrelation():
    """With one latent unit, and no momentum, each step leaves the same share of the way to go."""
    network, path = linear_chain(6, 1, 3), Path()
    LiteralProbe(network, dynamics(momentum=0, step_size=0.1)).follow(IMAGES, CLASSES, path, Noise())
    left = 1 - 0.1 * (1 + network.up[1].weight.square().sum().item())
    assert path.autocorrelation() == pytest.approx(np.full(5, left))
    assert path.decay_rate() == pytest.approx(np.full(5, 1 - left**2))


def test_the_variance_under_noise_is_that_of_a_gaussian_in_a_quadratic_well():
    network, path, steps = linear_chain(6, 1, 3), Path(), 3000
    settling = dynamics(momentum=0, steps=steps)
    LiteralProbe(network, settling).follow(IMAGES, CLASSES, path, Noise())
    noisy = LiteralProbe(network, settling.model_copy(update={"noise": 0.1}))
    found = energy_variance(noisy, IMAGES, CLASSES, quiet=path, seed=0)
    curvature = 1 + network.up[1].weight.square().sum().item()
    spread = 0.1**2 / (1 - (1 - 0.3 * curvature) ** 2)
    assert found[0].item() == pytest.approx((curvature * spread) ** 2 / 2, rel=0.25)
    assert found == pytest.approx(found[0].expand(5))  # All images had the same luck.


def test_the_unclamped_energy_is_the_least_squares_residual_of_a_linear_chain():
    network = linear_chain(6, 4, 3)
    settling = dynamics(rule="bidirectional", alpha_gen=0.25, reconstruct_image=True)
    found = unclamped_energies(network, settling, IMAGES, "logits").numpy()
    (u0, a0), (u1, a1), (d0, b0), (d1, b1) = (
        [p.numpy() for p in each.parameters()] for each in (*network.up, *network.down)
    )
    hidden, output = np.eye(7)[:4], np.eye(7)[4:]
    rows = np.vstack([0.5 * d0 @ hidden, hidden, 0.5 * (hidden - d1 @ output), output - u1 @ hidden])
    for image, layers in zip(IMAGES.numpy(), found, strict=True):
        targets = np.concatenate([0.5 * (image - b0), u0 @ image + a0, 0.5 * b1, a1])
        errors = rows @ np.linalg.lstsq(rows, targets)[0] - targets
        assert layers == pytest.approx([errors[:6] @ errors[:6] / 2, errors[6:] @ errors[6:] / 2])


def test_distances_are_from_the_training_images_alone():
    training, test = random_images(120), random_images(130).take(slice(120, None))
    network = network_for(
        study_of(RULES["discriminative"] | {"network": MLP}).run_settings("it", 0), training
    )
    images, known = (network.inputs(split, "symmetric")[0] for split in (test, training))
    ours, theirs = (network.sweep(each)[0][-1].detach().double().numpy() for each in (images, known))
    means = np.stack([theirs[training.labels == k].mean(0) for k in range(4)])
    model = LedoitWolf(assume_centered=True).fit(theirs - means[training.labels])
    distances = Distances(network, training, "symmetric")
    expected = np.stack([model.mahalanobis(ours - mean) for mean in means], 1)
    assert distances.mahalanobis(images).numpy() == pytest.approx(expected, rel=1e-4)
    chords = np.sort(np.sqrt(2 * cdist(ours, theirs, "cosine")))
    assert distances.neighbour(images).numpy() == pytest.approx(chords[:, 120 // 4 // 2 - 1], rel=1e-4)


def series(condition, solver="fast", **more):
    study, split = study_of(condition), random_images(6, (3, 8, 8))
    settings = study.probe_settings("it", 6).model_copy(update={"solver": solver})
    network = network_for(study.run_settings("it", 0), split)
    usual = {"measurements": [], "variance_noise": 0.01, "output": "logits", "test_sets": [], "grid": {}}
    readings = Readings(**usual | {"seed": 0} | more)
    table, _ = read_series(
        lambda _: network, {"clean": split}, settings, readings, training=split, report=lambda _: quiet
    )
    return table, network, split, settings


@pytest.mark.parametrize(
    ("condition", "solver"),
    [
        (RULES["bidirectional"] | {"network": VGG}, "exact"),
        (RULES["error-based"] | {"network": MLP}, "exact"),
        (RULES["error-based"] | {"network": MLP}, "literal"),
        (RULES["generative"] | {"network": MLP, "probe_noise": 0.1}, "literal"),
        (PAPERS, "fast"),
        (PAPERS | {"alpha_disc": 1, "alpha_gen": 1e-5}, "fast"),
    ],
)
def test_each_point_of_the_grid_is_what_a_probe_of_that_length_gives(condition, solver):
    asked = "literal" if solver == "literal" else "fast"
    table, network, split, settings = series(condition, asked, grid={"steps": [0, 2, 9]})
    assert set(table["solver"]) == {solver}
    assert table["reading"].unique().tolist() == ["clean", "steps 0", "steps 2", "steps 9"]
    for (_, rows), steps in zip(table.groupby("reading", sort=False), (6, 0, 2, 9), strict=True):
        stopped = settings.model_copy(
            update={"dynamics": settings.dynamics.model_copy(update={"steps": steps})}
        )
        alone = evaluate(network, split, stopped, quiet)[0].filter(regex="energy|movement")
        assert rows[alone.columns].to_numpy() == pytest.approx(alone.to_numpy(), rel=1e-4, abs=1e-9)


@pytest.mark.parametrize("rule", ["discriminative", "error-based", "bidirectional", "generative"])
def test_the_exact_solver_follows_the_literal_path(rule):
    names = ["decay_rate", "autocorrelation"]
    ours, theirs = (
        series(RULES[rule] | {"network": VGG}, solver, measurements=names)[0]
        for solver in ("fast", "literal")
    )
    assert ours[names].to_numpy() == pytest.approx(theirs[names].to_numpy(), rel=1e-3)


def test_the_fast_solver_has_the_contrastive_gradient():
    split = random_images(8, (3, 32, 32))
    condition = PAPERS | {"network": {"channels": [16, 32], "hidden": 64}, "contrastive": 10}
    run = study_of(condition).run_settings("it", 0)
    network = network_for(run, split)
    assert candidate("fast", network, run.dynamics) == "fast"
    assert gradient_error(network, split, run) < 2e-3
