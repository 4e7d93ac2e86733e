"""A study's files without training: made-up evaluations, and then every later node, called directly."""

from dataclasses import replace

import dag
import numpy as np
import pandas as pd

from pcprobe.pipeline.code import code_hash
from pcprobe.pipeline.formats import encode_outputs
from pcprobe.pipeline.job import Folder
from pcprobe.pipeline.runner import Call, describe, publish, run_job
from pcprobe.studies.loading import from_config

JOBS = {}
"""Those of each folder that has been built."""
CLASSES = 10


def evaluation(random, images, scale=1.0, signal=2.0):
    labels = np.arange(images) % CLASSES
    logits = random.normal(size=(images, CLASSES)) + signal * np.eye(CLASSES)[labels]
    energy = -logits + random.normal(scale=0.5, size=logits.shape)
    parts = {
        "logit": logits * scale,
        "energy": energy,
        "unsettled_energy": energy + random.normal(scale=0.2, size=logits.shape),
        "generative_energy": random.random(logits.shape) * 4e-6,
        "discriminative_energy": random.random(logits.shape) * 5e-4,
    }
    columns = {f"{name}_{k}": each[:, k] for name, each in parts.items() for k in range(CLASSES)}
    for clamp, size in (("label", 2), ("prediction", 1)):
        columns |= {f"movement_{clamp}_{n}": random.random(images) * size * n for n in (1, 2, 3)}
    return pd.DataFrame({"image": np.arange(images), "label": labels}).assign(
        **{name: values.astype(np.float32) for name, values in columns.items()}
    )


def made_up(job, folder, payloads):
    provenance = describe(replace(job, options={}), dict.fromkeys(job.inputs), code_hash()) | {
        "facts": {"solver": "fast"}
    }
    publish(job, folder, encode_outputs(job, payloads, provenance), provenance)


def built(root, overrides, skip=(), flawless=()):
    """The study and its folder. Runs in `flawless` make no errors; `skip` has prefixes of nodes."""
    study, random = from_config(overrides), np.random.default_rng(0)
    folder = Folder(root / "results" / study.name, root / "reports" / study.name)
    JOBS[folder] = [
        replace(job, settings=job.settings | {"bootstrap": {"resamples": 60, "seed": 0}})
        if "bootstrap" in job.settings
        else job
        for job in dag.jobs(root, overrides)
    ]
    for job in JOBS[folder]:
        if job.node == "evaluate":
            scale, signal = 3 if "stdpc-ce" in job.run else 0.2, 50 if job.run in flawless else 2
            made_up(job, folder, {"evaluation": evaluation(random, job.settings["images"], scale, signal)})
        elif job.node == "train":
            epochs = np.arange(1, 4)
            history = pd.DataFrame({"epoch": epochs, "loss": job.settings["seed"] / epochs})
            made_up(job, folder, {"checkpoint": {"weight": np.zeros(1)}, "history": history})
        elif not job.node.startswith(("data", "draw_sample", *skip)):
            run_job(job, Call(folder, "test"))
    return study, folder


def table(folder, name):
    return pd.read_parquet(folder / f"reports/tables/{name}.parquet")


def job_of(study, folder, node):
    return next(job for job in JOBS[folder] if job.node == node)
