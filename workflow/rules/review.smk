"""Hold the study to its registered plan, and report each verdict with that review."""


# It reads the ledger, so it waits for each job that could find a number changed.
rule review:
    input:
        after=[*(str(folder / name) for name in study.summaries()), *TESTS.values(), *pipeline.built_before(*POST_HOC)],
    output:
        review=f"{RESULTS}/review.json",
    log:
        f"{LOGS}/review.log",
    localrule: True
    params:
        node="pcprobe.studies.common.nodes.review",
        settings=review_settings(study),
    run:
        pipeline.build(input, output, params, log)


rule report_verdict:
    input:
        verdict=f"{RESULTS}/tests/{{verdict}}.json",
        review=rules.review.output.review,
    output:
        report=f"{REPORTS}/{{verdict}}.json",
    log:
        f"{LOGS}/report_{{verdict}}.log",
    wildcard_constraints:
        verdict=one_of(TESTS),
    localrule: True
    params:
        node="pcprobe.studies.common.nodes.report_verdict",
    run:
        pipeline.build(input, output, params, log)
