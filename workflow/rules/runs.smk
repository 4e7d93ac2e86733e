"""What is made of each training run of a probe study."""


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
