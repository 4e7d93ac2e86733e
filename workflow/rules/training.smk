"""The images, and the training runs."""

RUN = f"{RESULTS}/{{name}}"
# `gpu_jobs` limits how many jobs share the local card. `gpu` is what a cluster is asked for.
GPU = {"cpu": {}, "auto": {"gpu_jobs": 1}, "cuda": {"gpu_jobs": 1, "gpu": 1}}[flow.study.device]


# On a cluster, only what runs a network is worth the wait for a job of its own.
workflow.localrules("select_report", *{job.node for job in flow.graph if "device" not in job.options})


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
