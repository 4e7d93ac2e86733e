"""Made-up evaluations, and the nodes that follow them, called without a workflow."""

from importlib import import_module

import numpy as np
import pandas as pd

from pcprobe.pipeline.job import Work

CLASSES = 4
LABEL = {"study": "test", "notice": None}


def evaluation(seed, images=240, kinds=("logit", "energy", "unsettled_energy"), layers=2):
    random = np.random.default_rng(seed)
    labels = np.arange(images) % CLASSES
    logits = random.normal(size=(images, CLASSES)) + 1.5 * np.eye(CLASSES)[labels]
    columns = {"image": np.arange(images), "label": labels}
    for kind in kinds:
        values = logits if kind == "logit" else random.normal(scale=0.5, size=logits.shape) - logits
        columns |= {f"{kind}_{k}": values[:, k].astype(np.float32) for k in range(CLASSES)}
    for clamp in ("label", "prediction"):
        columns |= {f"movement_{clamp}_{n + 1}": random.random(images) for n in range(layers)}
    return pd.DataFrame(columns)


def node(name, inputs, **settings):
    module = import_module(f"pcprobe.studies.probe.nodes.{name}")
    return module.build(Work("test", settings, inputs))


def analysis(*hypotheses, **keys):
    named = {f"h{n}": {"role": "test"} | each for n, each in enumerate(hypotheses, 1)}
    return {"significance": 0.05, "normality": 0.05, "order": list(named), "hypotheses": named} | keys


class Runs:
    """`conditions` maps a name to its evaluations, one per seed."""

    def __init__(self, folder, conditions, images=100, movement_images=100):
        self.inputs, runs = {}, []
        folder.mkdir(exist_ok=True)
        for condition, tables in conditions.items():
            for seed, table in enumerate(tables):
                name = f"{condition}-{seed}"
                runs.append({"name": name, "condition": condition, "seed": seed})
                table.to_parquet(source := folder / f"{name}.parquet")
                made = node("read_out", {"evaluation": source})
                made |= node("measure_movement", {"evaluation": source}, images=movement_images)
                for key, payload in made.items():
                    self.inputs[f"{name}/{key}"] = folder / f"{name}-{key}.parquet"
                    payload.to_parquet(self.inputs[f"{name}/{key}"])
        self.settings = LABEL | {"runs": runs, "images": images, "clamps": dict.fromkeys(conditions, "label")}

    def summary(self, **settings):
        return node("summarise", self.inputs, **self.settings | settings)["summary"]

    def robustness(self, plan, **settings):
        fixed = {"analysis": plan, "bootstrap": {"resamples": 20, "seed": 0}, "temperature": None}
        return node("robustness", self.inputs, **self.settings | fixed | settings)["robustness"]
