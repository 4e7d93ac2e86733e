"""The images, and everything that is made once per training run."""

RUN = f"{RESULTS}/{{name}}"
# `gpu_jobs` limits how many jobs share the local card. `gpu` is what a cluster is asked for.
GPU = {"cpu": {}, "auto": {"gpu_jobs": 1}, "cuda": {"gpu_jobs": 1, "gpu": 1}}[flow.study.device]


# On a cluster, only training and evaluation are worth the wait for a job of their own.
workflow.localrules("select_report", *{job.node for job in flow.graph} - {"train", "evaluate"})


wildcard_constraints:
    name=r"(runs|calibration)/[^/]+/seed-\d+",


rule data:
    input:
        flow.needs(f"{RESULTS}/data.safetensors"),
    output:
        f"{RESULTS}/data.safetensors",
    log:
        f"{LOGS}/data.log",
    params:
        why=flow.why,
    message:
        "{params.why}"
    run:
        flow.build(output, log)


rule train:
    input:
        flow.needs(f"{RUN}/checkpoint.safetensors"),
    output:
        f"{RUN}/checkpoint.safetensors",
        f"{RUN}/history.parquet",
    log:
        f"{LOGS}/{{name}}/train.log",
    threads: flow.study.threads
    resources:
        **GPU,
    params:
        why=flow.why,
    message:
        "{params.why}"
    run:
        flow.build(output, log)


rule evaluate:
    input:
        flow.needs(f"{RUN}/evaluation.parquet"),
    output:
        f"{RUN}/evaluation.parquet",
    log:
        f"{LOGS}/{{name}}/evaluate.log",
    threads: flow.study.threads
    resources:
        **GPU,
    priority: 1
    params:
        why=flow.why,
    message:
        "{params.why}"
    run:
        flow.build(output, log)


rule read_out:
    input:
        flow.needs(f"{RUN}/readouts.parquet"),
    output:
        f"{RUN}/readouts.parquet",
    log:
        f"{LOGS}/{{name}}/read_out.log",
    priority: 1
    params:
        why=flow.why,
    message:
        "{params.why}"
    run:
        flow.build(output, log)


rule measure_movement:
    input:
        flow.needs(f"{RUN}/movement.parquet"),
    output:
        f"{RUN}/movement.parquet",
    log:
        f"{LOGS}/{{name}}/measure_movement.log",
    priority: 1
    params:
        why=flow.why,
    message:
        "{params.why}"
    run:
        flow.build(output, log)
