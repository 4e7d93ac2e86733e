"""The images, and the training runs."""

RUN = f"{RESULTS}/{{name}}"
# `gpu_jobs` limits how many jobs share the local card. `gpu` is what a cluster is asked for.
GPU = {"cpu": {}, "auto": {"gpu_jobs": 1}, "cuda": {"gpu_jobs": 1, "gpu": 1}}[study.device]
TRAINED_ALIKE = study.trained_alike()


# On a cluster each job has a card of its own, so the limit does not apply.
resource_scopes:
    gpu_jobs="local",


wildcard_constraints:
    name=r"(runs|calibration)/[^/]+/seed-\d+",


rule data:
    output:
        data=f"{RESULTS}/data.safetensors",
        classes=f"{RESULTS}/classes.parquet",
        origins=f"{RESULTS}/origins.parquet",
    log:
        f"{LOGS}/data.log",
    localrule: True
    params:
        node="pcprobe.studies.networks.nodes.data",
        settings=study.data.plain(),
        options=study.data_options,
    run:
        pipeline.build(input, output, params, log)


rule draw_sample:
    input:
        data=rules.data.output.data,
        classes=rules.data.output.classes,
    output:
        png=f"{REPORTS}/figures/sample.png",
    log:
        f"{LOGS}/draw_sample.log",
    localrule: True
    priority: 1
    params:
        node="pcprobe.studies.networks.nodes.draw_sample",
    run:
        pipeline.build(input, output, params, log)


SAMPLE = [rules.draw_sample.output.png] if study.has_own_runs(folder) else []


# A calibrated run waits for its α. One that trains as another condition does waits for that, and takes its result.
rule train:
    input:
        data=rules.data.output.data,
        after=lambda w: [str(folder / name) for name in study.before_training(study.run(w.name), TRAINED_ALIKE)],
    output:
        checkpoint=f"{RUN}/checkpoint.safetensors",
        history=f"{RUN}/history.parquet",
    log:
        f"{LOGS}/{{name}}/train.log",
    threads: study.threads
    resources:
        **GPU,
    params:
        node="pcprobe.studies.networks.nodes.train",
        settings=lambda w: study.training_settings(study.run(w.name), folder),
        options=study.compute,
    run:
        pipeline.build(input, output, params, log)
