"""From the per-image tables to the verdicts."""


wildcard_constraints:
    hypothesis=r"h\d+",


rule summarise_sweep:
    input:
        flow.needs(RESULTS + "/calibration.parquet"),
    output:
        RESULTS + "/calibration.parquet",
    log:
        LOGS + "/summarise_sweep.log",
    priority: 1
    params:
        why=flow.why,
    message:
        "{params.why}"
    run:
        flow.build(output, log)


rule select_alpha:
    input:
        flow.needs(RESULTS + "/selection.json"),
    output:
        RESULTS + "/selection.json",
    log:
        LOGS + "/select_alpha.log",
    priority: 1
    params:
        why=flow.why,
    message:
        "{params.why}"
    run:
        flow.build(output, log)


rule summarise:
    input:
        flow.needs(RESULTS + "/summary.parquet"),
    output:
        RESULTS + "/summary.parquet",
    log:
        LOGS + "/summarise.log",
    params:
        why=flow.why,
    message:
        "{params.why}"
    run:
        flow.build(output, log)


rule ablate_temperature:
    input:
        flow.needs(RESULTS + "/temperature.parquet"),
    output:
        RESULTS + "/temperature.parquet",
    log:
        LOGS + "/ablate_temperature.log",
    params:
        why=flow.why,
    message:
        "{params.why}"
    run:
        flow.build(output, log)


rule test_hypothesis:
    input:
        flow.needs(REPORTS + "/{hypothesis}.json"),
    output:
        REPORTS + "/{hypothesis}.json",
    log:
        LOGS + "/{hypothesis}.log",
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
        LOGS + "/select_{hypothesis}.log",
    message:
        "{output}: a copy of {input[0]}"
    run:
        flow.copy(input[0], output[0])
