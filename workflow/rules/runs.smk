"""The images, and everything that is made once per training run."""

RUN = RESULTS + "/{name}"


wildcard_constraints:
    name=r"(runs|calibration)/[^/]+/seed-\d+",


rule data:
    input:
        flow.needs(RESULTS + "/data.safetensors"),
    output:
        RESULTS + "/data.safetensors",
    log:
        LOGS + "/data.log",
    params:
        why=flow.why,
    message:
        "{params.why}"
    run:
        flow.build(output, log)


rule train:
    input:
        flow.needs(RUN + "/checkpoint.safetensors"),
    output:
        RUN + "/checkpoint.safetensors",
        RUN + "/history.parquet",
    log:
        LOGS + "/{name}/train.log",
    threads: flow.study.threads
    resources:
        mem_mb=1500,
    params:
        why=flow.why,
    message:
        "{params.why}"
    run:
        flow.build(output, log)


rule evaluate:
    input:
        flow.needs(RUN + "/evaluation.parquet"),
    output:
        RUN + "/evaluation.parquet",
    log:
        LOGS + "/{name}/evaluate.log",
    threads: flow.study.threads
    resources:
        mem_mb=1500,
    priority: 1
    params:
        why=flow.why,
    message:
        "{params.why}"
    run:
        flow.build(output, log)


rule read_out:
    input:
        flow.needs(RUN + "/readouts.parquet"),
    output:
        RUN + "/readouts.parquet",
    log:
        LOGS + "/{name}/read_out.log",
    priority: 1
    params:
        why=flow.why,
    message:
        "{params.why}"
    run:
        flow.build(output, log)


rule measure_movement:
    input:
        flow.needs(RUN + "/movement.parquet"),
    output:
        RUN + "/movement.parquet",
    log:
        LOGS + "/{name}/measure_movement.log",
    priority: 1
    params:
        why=flow.why,
    message:
        "{params.why}"
    run:
        flow.build(output, log)
