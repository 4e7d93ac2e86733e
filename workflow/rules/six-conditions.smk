"""The predecessor paper: each network is read at several epochs and levels of noise."""

TESTS = {"predictions": f"{RESULTS}/tests/predictions.json"}
MEASURES = tables("readings", "losses", "settling", "layers", "decomposition")
FIGURES = study.figures
POST_HOC = list(tables("comparison").values())


include: "training.smk"
include: "runs.smk"


rule evaluate_series:
    input:
        checkpoint=rules.train.output.checkpoint,
        data=rules.data.output.data,
    output:
        evaluation=f"{RUN}/evaluation.parquet",
    log:
        f"{LOGS}/{{name}}/evaluate_series.log",
    threads: study.threads
    resources:
        **GPU,
    priority: 1
    params:
        node="pcprobe.studies.six_conditions.nodes.evaluate_series",
        settings=lambda w: study.series_settings(study.run(w.name)),
        options=study.compute,
    run:
        pipeline.build(input, output, params, log)


rule read_series:
    input:
        evaluation=f"{RUN}/evaluation.parquet",
    output:
        readouts=f"{RUN}/readouts.parquet",
    log:
        f"{LOGS}/{{name}}/read_series.log",
    localrule: True
    priority: 1
    params:
        node="pcprobe.studies.six_conditions.nodes.read_series",
    run:
        pipeline.build(input, output, params, log)


rule dissect:
    input:
        checkpoint=rules.train.output.checkpoint,
        data=rules.data.output.data,
    output:
        dissection=f"{RUN}/dissection.parquet",
    log:
        f"{LOGS}/{{name}}/dissect.log",
    threads: study.threads
    resources:
        **GPU,
    priority: 1
    params:
        node="pcprobe.studies.six_conditions.nodes.dissect",
        settings=lambda w: study.dissection_settings(study.run(w.name)),
        options=study.compute,
    run:
        pipeline.build(input, output, params, log)


rule six_measure:
    input:
        readouts=of_runs(study.runs(), "readouts.parquet"),
        histories=of_runs(study.runs(), "history.parquet"),
        dissections=of_runs([run for run in study.runs() if study.dissects(run)], "dissection.parquet"),
    output:
        summary=f"{RESULTS}/summary.parquet",
        **MEASURES,
    log:
        f"{LOGS}/six_measure.log",
    localrule: True
    params:
        node="pcprobe.studies.six_conditions.nodes.six_measure",
        settings=study.plain(include={"predictions"}, exclude_none=True),
        runs=[run._asdict() for run in study.runs()],
        readings=study.readings,
        softmax=study.softmax,
    run:
        pipeline.build(input, output, params, log)


rule six_judge:
    input:
        **MEASURES,
    output:
        verdicts=TESTS["predictions"],
    log:
        f"{LOGS}/six_judge.log",
    localrule: True
    params:
        node="pcprobe.studies.six_conditions.nodes.six_judge",
        settings=study.judging,
    run:
        pipeline.build(input, output, params, log)


rule six_compare:
    input:
        **MEASURES,
    output:
        **tables("comparison"),
    log:
        f"{LOGS}/six_compare.log",
    localrule: True
    params:
        node="pcprobe.studies.six_conditions.nodes.six_compare",
        settings=study.label(),
        paper=study.paper,
        judged=study.has_papers_protocol,
    run:
        pipeline.build(input, output, params, log)


rule six_draw:
    input:
        **tables("readings"),
    output:
        **figures(*FIGURES),
    log:
        f"{LOGS}/six_draw.log",
    localrule: True
    params:
        node="pcprobe.studies.six_conditions.nodes.six_draw",
        settings=study.label(),
    run:
        pipeline.build(input, output, params, log)


rule six_report:
    input:
        **MEASURES,
        **tables("comparison"),
        **figure_files(*FIGURES, *LEARNING),
        histories=HISTORIES,
        verdicts=f"{REPORTS}/predictions.json",
    output:
        page=shown(f"{REPORTS}/index.html", "Page"),
        text=shown(f"{REPORTS}/tables/tables.md", "Tables"),
    log:
        f"{LOGS}/six_report.log",
    localrule: True
    params:
        node="pcprobe.studies.six_conditions.nodes.six_report",
        settings=ABOUT,
        images=study.evaluation.images,
    run:
        pipeline.build(input, output, params, log)


FINAL = [*SAMPLE, *rules.six_report.output]
