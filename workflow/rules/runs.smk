"""What a page needs to show every run of a study that trains networks."""

HISTORIES = of_runs(study.trained_runs(), "history.parquet")
ABOUT = study.label() | {
    "title": study.title,
    "source": study.data.source,
    "descriptions": study.descriptions,
    "runs": [run._asdict() for run in study.runs()],
}
LEARNING = ["learning_curves"] if HISTORIES else []


rule draw_learning:
    input:
        histories=HISTORIES,
    output:
        **figure("learning_curves"),
    log:
        f"{LOGS}/draw_learning.log",
    localrule: True
    params:
        node="pcprobe.studies.networks.nodes.draw_learning",
        settings=study.label(),
        runs=ABOUT["runs"],
    run:
        pipeline.build(input, output, params, log)
