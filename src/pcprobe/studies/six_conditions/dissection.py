"""C2: what settling does to each layer, and each layer's part in the energy. It uses the literal solver."""

from collections.abc import Callable

import pandas as pd
import torch
from torch import Tensor

from pcprobe.data.batches import Split
from pcprobe.network.backbone import SIDE, Backbone
from pcprobe.network.energy import terms
from pcprobe.network.evaluation import evaluate, input_batches
from pcprobe.network.literal import settle, slopes
from pcprobe.network.noise import Noise
from pcprobe.network.settings import Dynamics, ProbeSettings

NOISE_IMAGES = 8
"""As many as the paper's public script settles."""


def _by_layer(name: str, layers: list[Tensor]) -> dict[str, Tensor]:
    """Each layer's mean over its elements."""
    return {f"{name}_{n}": layer.reshape(len(layer), -1).mean(1) for n, layer in enumerate(layers, 1)}


def _energies(
    network: Backbone, images: Tensor, latents: list[Tensor], clamp: Tensor, dynamics: Dynamics
) -> Tensor:
    """(layer, image), in float64."""
    return dynamics.alpha_gen * torch.stack(terms(network, images, latents, clamp, dynamics)[0]).double()


@torch.no_grad()
def dissect_batch(
    network: Backbone, images: Tensor, labels: Tensor, dynamics: Dynamics, best: Tensor | None = None
) -> pd.DataFrame:
    """Settle under the label and, if `best` has the probe's two best classes for each image, under those."""
    forward = network.sweep(images)[0]

    def settled(clamp: Tensor) -> tuple[list[Tensor], Tensor]:
        (state,) = settle(network, images, forward, clamp, dynamics, Noise())
        return state, _energies(network, images, state, clamp, dynamics)

    clamp = network.one_hot(labels)
    state, after = settled(clamp)
    shifts = [z - h for z, h in zip(state, forward, strict=True)]
    columns = {
        **_by_layer("movement", [shift.abs() for shift in shifts]),
        **_by_layer(
            "gradient", [g.abs() for g in slopes(network, images, forward, clamp, dynamics, forward[0])]
        ),
        **_by_layer("squared_shift", [shift.square() for shift in shifts]),
        **_by_layer("squared_size", [h.square() for h in forward]),
        "energy_before": _energies(network, images, forward, clamp, dynamics).sum(0),
        "energy_after": after.sum(0),
    }
    if best is not None:
        first, second = (settled(network.one_hot(classes))[1] for classes in best.T)
        columns |= _by_layer("energy", list(first)) | _by_layer("margin", list(second - first))
    return pd.DataFrame({name: values.float().cpu().numpy() for name, values in columns.items()})


def dissect(
    trained: Backbone,
    untrained: Backbone,
    split: Split,
    settings: ProbeSettings,
    seed: int,
    report: Callable[[int, int, str], None],
) -> pd.DataFrame:
    """A row per image and `network`. An untrained one has no running statistics, so it uses the batch's."""
    table, count = evaluate(trained, split, settings, report)[0], settings.images or len(split.labels)
    energies = torch.stack([torch.from_numpy(table[f"energy_{k}"]) for k in range(trained.classes)], 1)
    best, dynamics, parts = energies.argsort(dim=1, stable=True)[:, :2], settings.dynamics, []
    untrained.train()
    for part, (images, labels) in input_batches(trained, split, count, settings.scaling):
        report(part.start, count, "literal")
        parts.append(dissect_batch(trained, images, labels, dynamics, best[part]).assign(network="trained"))
        parts.append(dissect_batch(untrained, images, labels, dynamics).assign(network="untrained"))
    random = torch.Generator().manual_seed(seed)
    images = torch.randn(NOISE_IMAGES, 3, SIDE, SIDE, generator=random).to(untrained.like)
    labels = torch.randint(untrained.classes, (NOISE_IMAGES,), generator=random)
    parts.append(dissect_batch(untrained, images, labels, dynamics).assign(network="untrained on noise"))
    rows = pd.concat(parts).sort_values("network", kind="stable", ignore_index=True)
    return rows.assign(image=rows.groupby("network").cumcount())
