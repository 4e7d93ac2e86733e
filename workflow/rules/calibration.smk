"""Choose α_gen from the calibration runs."""

if study.calibration:

    rule summarise_sweep:
        input:
            readouts=of_runs(study.calibration_runs(), "readouts.parquet"),
        output:
            sweep=f"{RESULTS}/calibration.parquet",
        log:
            f"{LOGS}/summarise_sweep.log",
        localrule: True
        priority: 1
        params:
            node="pcprobe.studies.probe.nodes.summarise_sweep",
            runs=[run._asdict() for run in study.calibration_runs()],
            images=study.evaluation.registered_images,
        run:
            pipeline.build(input, output, params, log)


    rule select_alpha:
        input:
            sweep=rules.summarise_sweep.output.sweep,
        output:
            selection=f"{RESULTS}/selection.json",
        log:
            f"{LOGS}/select_alpha.log",
        localrule: True
        priority: 1
        params:
            node="pcprobe.studies.probe.nodes.select_alpha",
            accuracy_tolerance=study.calibration.accuracy_tolerance,
            preferred=study.calibration.preferred,
        run:
            pipeline.build(input, output, params, log)
