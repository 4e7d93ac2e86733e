"""From the per-image tables to the verdicts."""


wildcard_constraints:
    hypothesis=r"h\d+",


rule summarise_sweep:
    input:
        flow.needs(f"{RESULTS}/calibration.parquet"),
    output:
        f"{RESULTS}/calibration.parquet",
    log:
        f"{LOGS}/summarise_sweep.log",
    priority: 1
    params:
        why=flow.why,
    message:
        "{params.why}"
    run:
        flow.build(output, log)


rule select_alpha:
    input:
        flow.needs(f"{RESULTS}/selection.json"),
    output:
        f"{RESULTS}/selection.json",
    log:
        f"{LOGS}/select_alpha.log",
    priority: 1
    params:
        why=flow.why,
    message:
        "{params.why}"
    run:
        flow.build(output, log)


rule summarise:
    input:
        flow.needs(f"{RESULTS}/summary.parquet"),
    output:
        f"{RESULTS}/summary.parquet",
    log:
        f"{LOGS}/summarise.log",
    params:
        why=flow.why,
    message:
        "{params.why}"
    run:
        flow.build(output, log)


rule ablate_temperature:
    input:
        flow.needs(f"{RESULTS}/temperature.parquet"),
    output:
        f"{RESULTS}/temperature.parquet",
    log:
        f"{LOGS}/ablate_temperature.log",
    params:
        why=flow.why,
    message:
        "{params.why}"
    run:
        flow.build(output, log)


rule test_hypothesis:
    input:
        flow.needs(f"{REPORTS}/{{hypothesis}}.json"),
    output:
        f"{REPORTS}/{{hypothesis}}.json",
    log:
        f"{LOGS}/{{hypothesis}}.log",
    params:
        why=flow.why,
    message:
        "{params.why}"
    run:
        flow.build(output, log)


rule select_report:
    input:
        flow.selected_report,
    output:
        "reports/{hypothesis}.json",
    log:
        f"{LOGS}/select_{{hypothesis}}.log",
    message:
        "{output}: a copy of {input[0]}"
    run:
        flow.copy(input[0], output[0])
