"""The recursive Gaussian process: each experiment's replicates, then the verdicts, figures and report."""

EXPERIMENTS = {name: f"{RESULTS}/{name}.parquet" for name in study.experiments.plain()}
TESTS = {"verdicts": f"{RESULTS}/tests/verdicts.json"}
FIGURES = ("depth", "terms", "peers", "collapse", "asymptotics", "responses", "spectrum")
POST_HOC = []


rule rgp_replicate:
    output:
        table=f"{RESULTS}/{{experiment}}/replicate-{{replicate}}.parquet",
    log:
        f"{LOGS}/{{experiment}}/replicate-{{replicate}}.log",
    wildcard_constraints:
        experiment=one_of(EXPERIMENTS),
        replicate=one_of(map(str, study.replicates)),
    params:
        node="pcprobe.studies.rgp.nodes.rgp_replicate",
        settings=lambda w: study.replicate_settings(w.experiment, int(w.replicate)),
    run:
        pipeline.build(input, output, params, log)


rule rgp_gather:
    input:
        replicates=[f"{RESULTS}/{run.name}.parquet" for run in study.runs()],
    output:
        **EXPERIMENTS,
    log:
        f"{LOGS}/rgp_gather.log",
    localrule: True
    params:
        node="pcprobe.studies.rgp.nodes.rgp_gather",
    run:
        pipeline.build(input, output, params, log)


rule rgp_judge:
    input:
        **EXPERIMENTS,
    output:
        verdicts=TESTS["verdicts"],
    log:
        f"{LOGS}/rgp_judge.log",
    localrule: True
    params:
        node="pcprobe.studies.rgp.nodes.rgp_judge",
        rules=study.rules.plain(),
    run:
        pipeline.build(input, output, params, log)


rule rgp_draw:
    input:
        **EXPERIMENTS,
    output:
        **figures(*FIGURES),
    log:
        f"{LOGS}/rgp_draw.log",
    localrule: True
    params:
        node="pcprobe.studies.rgp.nodes.rgp_draw",
        settings=study.label(),
    run:
        pipeline.build(input, output, params, log)


rule rgp_report:
    input:
        **EXPERIMENTS,
        **figure_files(*FIGURES),
        verdicts=f"{REPORTS}/verdicts.json",
    output:
        report=shown(f"{REPORTS}/report.md", "Tables"),
        page=shown(f"{REPORTS}/index.html", "Page"),
    log:
        f"{LOGS}/rgp_report.log",
    localrule: True
    params:
        node="pcprobe.studies.rgp.nodes.rgp_report",
        settings=study.label() | {"title": study.title},
        replicates=len(study.replicates),
        runs=[run._asdict() for run in study.runs()],
    run:
        pipeline.build(input, output, params, log)


FINAL = rules.rgp_report.output
