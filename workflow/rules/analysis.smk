"""From the per-image tables to the verdicts, and the analyses that are post hoc."""

TESTS = {name: f"{RESULTS}/tests/{name}.json" for name in study.analysis.order}
ABLATION = study.temperature
# What the tables are made from.
ANALYSED = {"summary": f"{RESULTS}/summary.parquet"}
TABLES = tables("table1", "table2", "energy_split", "movement")
if ABLATION:
    ANALYSED["temperature"] = f"{RESULTS}/temperature.parquet"
    TABLES |= tables("table3", "table4")
if study.calibration:
    ANALYSED |= {"sweep": rules.summarise_sweep.output.sweep, "selection": rules.select_alpha.output.selection}
    TABLES |= tables("calibration")


wildcard_constraints:
    hypothesis=one_of(study.analysis.order),


rule summarise:
    input:
        readouts=of_runs(study.main_runs(), "readouts.parquet"),
        movement=of_runs(study.main_runs(), "movement.parquet"),
        histories=of_runs([run for run in study.main_runs() if run.condition in study.with_histories], "history.parquet"),
        after=selection_of(study.main_runs()),
    output:
        summary=f"{RESULTS}/summary.parquet",
    log:
        f"{LOGS}/summarise.log",
    localrule: True
    params:
        node="pcprobe.studies.probe.nodes.summarise",
        runs=[run._asdict() for run in study.main_runs()],
        images=study.evaluation.registered_images,
        evaluated_images=study.evaluation.scored,
        tested_images=study.evaluation.tested,
        scores=study.scores,
        clamps=study.clamps,
    run:
        pipeline.build(input, output, params, log)


rule test_hypothesis:
    input:
        summary=rules.summarise.output.summary,
    output:
        report=f"{RESULTS}/tests/{{hypothesis}}.json",
    log:
        f"{LOGS}/test_{{hypothesis}}.log",
    localrule: True
    params:
        node="pcprobe.studies.probe.nodes.test_hypothesis",
        hypothesis="{hypothesis}",
        analysis=study.analysis.plain(),
    run:
        pipeline.build(input, output, params, log)


rule tabulate:
    input:
        **ANALYSED,
    output:
        **TABLES,
    log:
        f"{LOGS}/tabulate.log",
    localrule: True
    params:
        node="pcprobe.studies.probe.nodes.tabulate",
        settings=study.label(),
        conditions=study.condition_order(),
        unresolved_layers=study.unresolved_layers,
    run:
        pipeline.build(input, output, params, log)


if study.readings:
    TABLES = TABLES | tables("readings")
    READ_RUNS = study.main_runs(*study.readings)


    rule tabulate_readings:
        input:
            readouts=of_runs(READ_RUNS, "readouts.parquet"),
            after=selection_of(READ_RUNS),
        output:
            readings=TABLES["readings"],
        log:
            f"{LOGS}/tabulate_readings.log",
        localrule: True
        params:
            node="pcprobe.studies.probe.nodes.tabulate_readings",
            settings=study.label(),
            runs=[run._asdict() for run in READ_RUNS],
            images=study.evaluation.registered_images,
            evaluated_images=study.evaluation.scored,
            readings=study.readings,
        run:
            pipeline.build(input, output, params, log)


if ABLATION:
    ABLATED = study.main_runs(ABLATION.condition, ABLATION.match)


    rule ablate_temperature:
        input:
            readouts=of_runs(ABLATED, "readouts.parquet"),
            after=selection_of(ABLATED),
        output:
            table=ANALYSED["temperature"],
        log:
            f"{LOGS}/ablate_temperature.log",
        localrule: True
        params:
            node="pcprobe.studies.probe.nodes.ablate_temperature",
            settings=ABLATION.plain(),
            runs=[run._asdict() for run in ABLATED],
            images=study.evaluation.registered_images,
        run:
            pipeline.build(input, output, params, log)


if TESTS or ABLATION:
    TABLES = TABLES | tables("robustness")


    rule robustness:
        input:
            readouts=of_runs(study.main_runs(), "readouts.parquet"),
            movement=of_runs(study.main_runs(), "movement.parquet"),
            summary=rules.summarise.output.summary if study.with_histories else [],
            after=selection_of(study.main_runs()),
        output:
            robustness=TABLES["robustness"],
        log:
            f"{LOGS}/robustness.log",
        localrule: True
        params:
            node="pcprobe.studies.probe.nodes.robustness",
            settings=study.label(),
            runs=[run._asdict() for run in study.main_runs()],
            images=study.evaluation.registered_images,
            evaluated_images=study.evaluation.scored,
            analysis=study.analysis.plain(),
            bootstrap={"resamples": 2000, "seed": 0},
            clamps=study.clamps,
            temperature=[ABLATION.condition, ABLATION.match] if ABLATION else None,
        run:
            pipeline.build(input, output, params, log)


if study.has_papers_design:
    TABLES = TABLES | tables("comparison")


    rule compare:
        input:
            **ANALYSED,
            **TESTS,
        output:
            comparison=TABLES["comparison"],
        log:
            f"{LOGS}/compare.log",
        localrule: True
        params:
            node="pcprobe.studies.probe.nodes.compare",
            settings=study.label(),
            paper=study.paper,
            judged=study.has_papers_protocol,
        run:
            pipeline.build(input, output, params, log)


# The review must know of any change to these.
POST_HOC = [*ANALYSED.values(), *TABLES.values()]
