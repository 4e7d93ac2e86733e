"""PCX's training step. This runs in PCX's own environment, and imports nothing of pcprobe.

    python peer.py time SPEC             print the CPU seconds of a step
    python peer.py step SPEC IN OUT      one step in float64, on the weights and the batch in IN

SPEC is JSON: see `DEFAULTS`. `widths` are those of an MLP from its input on, or with `vgg`, the channels.
"""

import json
import sys
import time
from itertools import pairwise
from types import SimpleNamespace

import jax
import jax.numpy as jnp
import numpy as np
import optax
import pcx.functional as functional
import pcx.nn as layers
import pcx.predictive_coding as pc
import pcx.utils as utils

DEFAULTS = {
    "widths": [784, 128, 128, 128],
    "classes": 10,
    "vgg": False,
    "batch": 128,
    "steps": 5,
    "step_size": 0.026,
    "momentum": 0.1,
    "loss": "squared_error",
    "beta": 1.0,
    "incremental": False,
    "learning_rate": 3e-4,
    "weight_decay": 2e-3,
    "epsilon": 1e-8,
    "seconds": 2,
}
task, spec = sys.argv[1], SimpleNamespace(**DEFAULTS | json.loads(sys.argv[2]))
jax.config.update("jax_enable_x64", task == "step")


class Model(pc.EnergyModule):
    def __init__(self):
        super().__init__()
        if spec.vgg:
            self.linear = [layers.Conv2d(a, b, kernel_size=3, padding=1) for a, b in pairwise(spec.widths)]
        else:
            self.linear = [layers.Linear(a, b) for a, b in pairwise(spec.widths)]
        pixels = (32 >> len(self.linear)) ** 2 if spec.vgg else 1
        self.hidden = [pc.Vode() for _ in self.linear]
        self.linear.append(layers.Linear(spec.widths[-1] * pixels, spec.classes))
        self.pooling = layers.MaxPool2d(kernel_size=2, stride=2)
        self.output = pc.Vode(pc.se_energy if spec.loss == "squared_error" else pc.ce_energy)
        self.output.h.frozen = True

    def __call__(self, value, label=None):
        for linear, latent in zip(self.linear, self.hidden, strict=False):
            value = jax.nn.gelu(linear(value))
            value = latent(self.pooling(value) if spec.vgg else value)
        self.output(self.linear[-1](value.ravel()))
        if label is not None:
            logits = self.output.get("u")
            self.output.set("h", logits + spec.beta * (label - logits))


BATCHED = utils.M(pc.VodeParam | pc.VodeParam.Cache).to((None, 0))
FREE, LEARNT = utils.M_hasnot(pc.VodeParam, frozen=True), utils.M(layers.LayerParam)
VARIABLES = {
    "latents": utils.M_hasnot(pc.VodeParam, frozen=True),
    "weights": utils.M(layers.LayerParam),
    "both": utils.M_hasnot(pc.VodeParam, frozen=True) | utils.M(layers.LayerParam),
}


@functional.vmap(BATCHED, in_axes=(0, 0), out_axes=0)
def sweep(images, labels, *, model):
    model(images, labels)


@functional.vmap(BATCHED, in_axes=(0,), out_axes=(None, 0), axis_name="batch")
def energies(images, *, model):
    model(images)
    energy = model.energy()
    return jax.lax.psum(energy, "batch"), energy


def differentiate(variables, images, model):
    gradient = functional.value_and_grad(VARIABLES[variables].to([False, True]), has_aux=True)(energies)
    with utils.step(model, clear_params=pc.VodeParam.Cache):
        (_, each), slopes = gradient(images, model=model)
    return each, slopes["model"]


def recorded(tree, scale, prefix=""):
    """The weights in a model or in its gradient, unless the step is being timed."""
    if task == "time":
        return {}
    return {
        f"{prefix}{kind} {n}": getattr(linear.nn, kind).get() * scale
        for n, linear in enumerate(tree.linear)
        for kind in ("weight", "bias")
    }


@functional.jit()
def train(images, labels, *, model, learning, settling):
    model.train()
    scale, record = 1 / (len(images) * spec.beta), {}
    with utils.step(model, pc.STATUS.INIT, clear_params=pc.VodeParam.Cache):
        sweep(images, labels, model=model)
    settling.init(FREE(model))
    for n in range(spec.steps):
        each, slopes = differentiate("both" if spec.incremental else "latents", images, model)
        settling.step(model, slopes)
        if spec.incremental and n < spec.steps - 1:
            record |= recorded(slopes, scale, f"step {n} gradient ")
            learning.step(model, slopes, scale_by=scale)
            record |= recorded(model, 1, f"step {n} updated ")
    settling.clear()
    if not spec.incremental:
        each, slopes = differentiate("weights", images, model)
    if task == "step":
        record |= {"energy": each} | {f"latent {n}": latent.h.get() for n, latent in enumerate(model.hidden)}
        record |= recorded(slopes, scale)
    learning.step(model, slopes, scale_by=scale)
    return record


model = Model()
if task == "step":
    given = np.load(sys.argv[3])
    images, labels = jnp.asarray(given["images"]), jnp.asarray(given["clamp"])
    for n, linear in enumerate(model.linear):
        linear.nn.weight.set(jnp.asarray(given[f"weight {n}"]))
        linear.nn.bias.set(jnp.asarray(given[f"bias {n}"]).reshape(linear.nn.bias.shape))
else:
    shape = (spec.widths[0], 32, 32) if spec.vgg else spec.widths[:1]
    images = jnp.asarray(np.random.default_rng(0).uniform(-1, 1, (spec.batch, *shape)), jnp.float32)
    labels = jax.nn.one_hot(jnp.arange(spec.batch) % spec.classes, spec.classes)
state = {
    "model": model,
    "learning": utils.Optim(
        lambda: optax.adamw(spec.learning_rate, eps=spec.epsilon, weight_decay=spec.weight_decay),
        LEARNT(model),
    ),
    "settling": utils.Optim(lambda: optax.sgd(spec.step_size, momentum=spec.momentum)),
}
# With the latents in place from the start, every call has the same structure, and is compiled once.
model.train()
with utils.step(model, pc.STATUS.INIT, clear_params=pc.VodeParam.Cache):
    sweep(images, labels, model=model)
first = train(images, labels, **state)
if task == "step":
    np.savez(sys.argv[4], **first)
else:
    jax.block_until_ready(model.linear[0].nn.weight.get())
    began, steps = time.process_time(), 0
    while time.process_time() - began < spec.seconds:
        train(images, labels, **state)
        jax.block_until_ready([linear.nn.weight.get() for linear in model.linear])
        steps += 1
    print((time.process_time() - began) / steps)
