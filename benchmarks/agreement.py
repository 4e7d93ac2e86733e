"""Compare one training step with PCX's, in float64: python benchmarks/agreement.py PCX_PYTHON

It prints the largest relative error of any latent, energy and gradient, and fails above 1e-8.

Incremental PC is compared twice. Left to run, AdamW divides gradients near zero by its ε, and so magnifies
rounding from one settling step to the next. Each line therefore also says how far our own result moves when
the images change by one unit in the last place, and twice that is allowed. "In step" opens that loop, and has
no allowance: at every settling step, our gradient is compared with PCX's, our AdamW is given PCX's gradient,
its weights are compared with PCX's, and settling goes on from PCX's weights.
"""

import itertools
import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import torch

from pcprobe.network.architectures.kind import Task
from pcprobe.network.architectures.mlp import MLP
from pcprobe.network.architectures.vgg import VGG
from pcprobe.network.checkpoints import initialised
from pcprobe.network.conditions import Condition
from pcprobe.network.energy import Energy
from pcprobe.network.objective import Lesson
from pcprobe.network.rules import literal_gradients

TOLERANCE = 1e-8
CASES = {
    "squared error": {},
    "cross-entropy": {"loss": "cross_entropy"},
    "positive nudging": {"beta": 0.75},
    "negative nudging": {"beta": -0.9},
    "incremental": {"incremental": True, "step_size": 0.8},
    "incremental, ε 1e-6": {"incremental": True, "step_size": 0.8, "epsilon": 1e-6},
    "small VGG": {"vgg": True, "widths": [3, 4, 8]},
}
COMMON = {"widths": [784, 128, 128, 128], "steps": 8, "step_size": 0.1, "momentum": 0.5, "beta": 1.0}
OPTIMISER = {"learning_rate": 3e-4, "weight_decay": 1e-2, "epsilon": 1e-8}


def in_step(weights, optimiser, path, found):
    """An update that follows PCX's `path`. What we had at each step goes in `found`."""
    steps = itertools.count()

    @torch.no_grad()
    def update():
        step = next(steps)
        for name, value in weights.items():
            found[f"step {step} gradient {name}"] = value.grad
            value.grad = path[f"step {step} gradient {name}"].clone()
        optimiser.step()
        for name, value in weights.items():
            found[f"step {step} updated {name}"] = value.clone()
            value.copy_(path[f"step {step} updated {name}"])

    return update


def by_step(path):
    """Each step's weights and gradient, each as one vector: a layer has no gradient until an error comes."""
    groups = {}
    for name, values in sorted(path.items()):
        _, step, kind, *_ = name.split()
        groups.setdefault(f"step-{kind} {step}", []).append(values.flatten())
    return {name: torch.cat(parts) for name, parts in groups.items()}


def ours(spec, disturbance=0, path=None):
    """What PCX is to be given, and what it should then find. With PCX's `path`, this keeps in step."""
    if spec.get("vgg"):
        design, shape = VGG(kind="vgg", channels=spec["widths"][1:], activation="gelu_tanh"), (3, 32, 32)
    else:
        design, shape = MLP(kind="mlp", hidden=spec["widths"][1:], activation="gelu_tanh"), (1, 28, 28)
    network = initialised(design, Task(shape, 10, generates=False), 0).double()
    torch.manual_seed(0)
    images, labels = torch.randn(32, *shape, dtype=torch.float64), torch.randint(10, (32,))
    images *= 1 + disturbance
    names = [f"{kind} {n}" for n in range(len(network.up)) for kind in ("weight", "bias")]
    weights = dict(zip(names, network.parameters(), strict=True))
    given = {name: value.detach().clone() for name, value in weights.items()}
    given |= {"images": images if spec.get("vgg") else images.flatten(1), "clamp": network.one_hot(labels)}
    dynamics = Condition(
        rule="incremental" if spec.get("incremental") else "discriminative",
        loss=spec.get("loss", "squared_error"),
        nudging={"beta": spec["beta"]},
        train_steps=spec["steps"],
        step_size=spec["step_size"],
        momentum=spec["momentum"],
    ).training_dynamics(None)
    optimiser = torch.optim.AdamW(
        weights.values(), spec["learning_rate"], eps=spec["epsilon"], weight_decay=spec["weight_decay"]
    )
    states, own_path = [], {}
    update = in_step(weights, optimiser, path, own_path) if path else optimiser.step
    lesson = Lesson(beta=spec["beta"], update=update, observe=lambda *both: states.extend(both))
    losses = literal_gradients(network, images, labels, dynamics, lesson)
    found = {f"latent {n}": latent for n, latent in enumerate(states[1])}
    found |= {name: value.grad for name, value in weights.items()} | by_step(own_path)
    if spec.get("incremental"):  # Its last energy is from before the latents' last step.
        return given, found | {"energy": torch.tensor([losses.energy], dtype=torch.float64)}
    clamp = torch.lerp(network.sweep(images)[1], given["clamp"], spec["beta"])
    return given, found | {
        "energy": Energy(network, dynamics, images, states[0], clamp).parts(states[1]).total
    }


def by_pcx(python, spec, given):
    with tempfile.TemporaryDirectory() as scratch:
        files = Path(scratch, "given.npz"), Path(scratch, "found.npz")
        np.savez(files[0], **{name: value.numpy() for name, value in given.items()})
        peer = Path(__file__).with_name("peer.py")
        subprocess.run([python, peer, "step", json.dumps(spec), *files], check=True)
        theirs = {name: torch.tensor(values) for name, values in np.load(files[1]).items()}
    if spec.get("incremental"):
        theirs["energy"] = theirs["energy"].mean()
    path = {name: theirs.pop(name) for name in list(theirs) if name.startswith("step")}
    return theirs, path


def worst_errors(found, expected):
    worst = {}
    for name, values in expected.items():
        error = ((found[name].flatten() - values.flatten()).norm() / values.norm()).nan_to_num(np.inf).item()
        kind = name.split()[0]
        worst[kind] = max(worst.get(kind, 0), error)
    return worst


def show(case, worst, remark=""):
    figures = "  ".join(f"{kind} {error:.0e}" for kind, error in sorted(worst.items()))
    print(f"{case:30} {figures}  {remark}", flush=True)


if __name__ == "__main__":
    agreed = True
    for case, changes in CASES.items():
        spec = COMMON | OPTIMISER | changes
        given, found = ours(spec)
        theirs, path = by_pcx(sys.argv[1], spec, given)
        worst = worst_errors(found, theirs)
        rounding = max(worst_errors(ours(spec, np.finfo(float).eps)[1], found).values())
        show(case, worst, f"(rounding {rounding:.0e})")
        agreed &= max(worst.values()) <= max(TOLERANCE, 2 * rounding)
        if path:
            worst = worst_errors(ours(spec, path=path)[1], theirs | by_step(path))
            show(f"{case}, in step", worst)
            agreed &= max(worst.values()) <= TOLERANCE
    sys.exit(0 if agreed else 1)
