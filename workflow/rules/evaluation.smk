"""What is made of each trained network of a probe study."""

TEST_SET_IMAGES = f"{RESULTS}/test-sets/data.safetensors"


if study.test_sets:
    GATHERING = study.shared_files()["results/test-sets/data.safetensors"]


    # It goes first, so that a fault in a test set shows before hours of training.
    rule gather_test_sets:
        input:
            data=rules.data.output.data,
            classes=rules.data.output.classes,
            origins=rules.data.output.origins,
        output:
            data=TEST_SET_IMAGES,
        log:
            f"{LOGS}/gather_test_sets.log",
        localrule: True
        priority: 2
        params:
            node="pcprobe.studies.networks.nodes.gather_test_sets",
            settings=GATHERING.settings,
            options=GATHERING.options,
        run:
            pipeline.build(input, output, params, log)


rule evaluate:
    input:
        checkpoint=rules.train.output.checkpoint,
        data=rules.data.output.data,
        test_sets=lambda w: TEST_SET_IMAGES if study.test_sets and w.name.startswith("runs/") else [],
    output:
        evaluation=f"{RUN}/evaluation.parquet",
    log:
        f"{LOGS}/{{name}}/evaluate.log",
    threads: study.threads
    resources:
        **GPU,
    priority: 1
    params:
        node="pcprobe.studies.networks.nodes.evaluate",
        settings=lambda w: study.evaluation_settings(study.run(w.name), folder),
        options=study.compute,
    run:
        pipeline.build(input, output, params, log)


# A condition may leave training and evaluation to an outside command.
rule run_command:
    input:
        data=rules.data.output.data,
    output:
        evaluation=f"{RUN}/evaluation.parquet",
    log:
        f"{LOGS}/{{name}}/run_command.log",
    wildcard_constraints:
        name=rf"runs/({one_of(study.commands)})/seed-\d+",
    threads: study.threads
    resources:
        **GPU,
    params:
        node="pcprobe.studies.probe.nodes.run_command",
        settings=lambda w: study.command_settings(study.run(w.name)),
        options={"threads": study.threads},
    run:
        pipeline.build(input, output, params, log)


ruleorder: run_command > evaluate


rule read_out:
    input:
        evaluation=f"{RUN}/evaluation.parquet",
    output:
        readouts=f"{RUN}/readouts.parquet",
    log:
        f"{LOGS}/{{name}}/read_out.log",
    localrule: True
    priority: 1
    params:
        node="pcprobe.studies.probe.nodes.read_out",
        settings=study.readout_settings,
    run:
        pipeline.build(input, output, params, log)


rule measure_movement:
    input:
        evaluation=f"{RUN}/evaluation.parquet",
    output:
        movement=f"{RUN}/movement.parquet",
    log:
        f"{LOGS}/{{name}}/measure_movement.log",
    localrule: True
    priority: 1
    params:
        node="pcprobe.studies.probe.nodes.measure_movement",
        images=study.evaluation.registered_images,
    run:
        pipeline.build(input, output, params, log)
