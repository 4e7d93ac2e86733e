"""A probe study's figures, its tables as text, and its page."""

ABOUT |= {"evaluation": study.evaluation.plain(), "calibration": study.calibration and study.calibration.plain()}
FIGURES = ["figure1", "figure2", "curves", *LEARNING]
# The first seed of each of at most six conditions.
CURVE_RUNS = [study.main_runs(name)[0] for name in study.condition_order()[:6]]


rule draw_gap:
    input:
        summary=rules.summarise.output.summary,
    output:
        **figure("figure1"),
    log:
        f"{LOGS}/draw_gap.log",
    localrule: True
    params:
        node="pcprobe.studies.probe.nodes.draw_gap",
        settings=study.label(),
        conditions=study.condition_order(),
    run:
        pipeline.build(input, output, params, log)


rule draw_logit_norms:
    input:
        summary=rules.summarise.output.summary,
    output:
        **figure("figure2"),
    log:
        f"{LOGS}/draw_logit_norms.log",
    localrule: True
    params:
        node="pcprobe.studies.probe.nodes.draw_logit_norms",
        settings=study.label(),
        conditions=study.condition_order(),
    run:
        pipeline.build(input, output, params, log)


rule draw_curves:
    input:
        readouts=of_runs(CURVE_RUNS, "readouts.parquet"),
    output:
        **figure("curves"),
    log:
        f"{LOGS}/draw_curves.log",
    localrule: True
    params:
        node="pcprobe.studies.probe.nodes.draw_curves",
        settings=study.label(),
        runs=[run._asdict() for run in CURVE_RUNS],
        images=study.evaluation.registered_images,
    run:
        pipeline.build(input, output, params, log)


if ABLATION:
    FIGURES.append("figure3")


    rule draw_temperature:
        input:
            **tables("table3", "table4"),
        output:
            **figure("figure3"),
        log:
            f"{LOGS}/draw_temperature.log",
        localrule: True
        params:
            node="pcprobe.studies.probe.nodes.draw_temperature",
            settings=study.label(),
            condition=ABLATION.condition,
        run:
            pipeline.build(input, output, params, log)


if "robustness" in TABLES:
    FIGURES.append("specification_curve")


    rule draw_robustness:
        input:
            **tables("robustness"),
        output:
            **figure("specification_curve"),
        log:
            f"{LOGS}/draw_robustness.log",
        localrule: True
        params:
            node="pcprobe.studies.probe.nodes.draw_robustness",
            settings=study.label(),
        run:
            pipeline.build(input, output, params, log)


rule render_tables:
    input:
        **TABLES,
        summary=rules.summarise.output.summary,
    output:
        text=shown(f"{REPORTS}/tables/tables.md", "Tables"),
    log:
        f"{LOGS}/render_tables.log",
    localrule: True
    params:
        node="pcprobe.studies.probe.nodes.render_tables",
        settings=ABOUT,
    run:
        pipeline.build(input, output, params, log)


rule render_page:
    input:
        **{name: f"{REPORTS}/{name}.json" for name in TESTS},
        **TABLES,
        **figure_files(*FIGURES),
        **({"sweep": rules.summarise_sweep.output.sweep} if study.calibration else {}),
        summary=rules.summarise.output.summary,
        histories=HISTORIES,
        review=f"{RESULTS}/review.json",
    output:
        page=shown(f"{REPORTS}/index.html", "Page"),
    log:
        f"{LOGS}/render_page.log",
    localrule: True
    params:
        node="pcprobe.studies.probe.nodes.render_page",
        settings=ABOUT,
        analysis=study.analysis.plain(),
    run:
        pipeline.build(input, output, params, log)


rule select_report:
    input:
        f"{REPORTS}/{{hypothesis}}.json",
    output:
        "reports/{hypothesis}.json",
    log:
        f"{LOGS}/select_{{hypothesis}}.log",
    localrule: True
    run:
        pipeline.copy(input[0], output[0])
