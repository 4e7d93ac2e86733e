"""Each config key reruns exactly what it should, by Snakemake's own dry run."""

import dag
import pytest
from snakemake.cli import parse_config

from pcprobe.studies.loading import from_config

MAIN = {c: {f"runs/{c}/seed-{s}" for s in (6, 7, 8)} for c in ("stdpc-ce", "stdpc-mse", "bpc")}
SWEEP = {"calibration/alpha-0.0001/seed-1", "calibration/alpha-1e-05/seed-1"}
BPC, MSE = MAIN["bpc"], MAIN["stdpc-mse"]
RUNS = set().union(SWEEP, *MAIN.values())
TESTS = {f"reports/h{n}.json" for n in (1, 2, 3, 4)}
SUMMARY, TEMPERATURE = {"results/summary.parquet", *TESTS}, {"results/temperature.parquet"}
SELECTION = {"results/selection.json"}
TARGETS = [name.replace("/", "/tiny/") for name in TESTS | TEMPERATURE]
STAGES = ("checkpoint.safetensors", "evaluation.parquet", "readouts.parquet", "movement.parquet")


def rebuilt(runs, stage=0):
    """The files of these runs from a stage on, and all that follows from them."""
    files = {f"results/{run}/{name}" for run in runs for name in STAGES[stage : 3 + run.startswith("runs")]}
    if any(run.startswith("calibration") for run in runs):
        files |= {"results/calibration.parquet"} | AFTER_SELECTION
    return files | SUMMARY | (TEMPERATURE if any("stdpc" in run for run in runs) else set())


# The calibrated runs wait for α. They are listed, and take their results back if it is unchanged.
AFTER_SELECTION = SELECTION | rebuilt(BPC)
EVERYTHING = {"results/data.safetensors"} | rebuilt(RUNS)
REREAD = rebuilt(SWEEP, 1) | {f"results/{run}/movement.parquet" for run in RUNS - SWEEP} | TEMPERATURE
READ_AGAIN = rebuilt(RUNS - SWEEP, 1)

HASH = "a" * 64
DISCRIMINATIVE = "rule: discriminative, alpha_gen: 0, alpha_disc: 1, readout: none"

# Any change of plan reaches the tests, which report it as a deviation.
KEYS = {
    "title=Other": set(),
    "threads=2": set(),
    "device=auto": set(),
    "data_dir=elsewhere": set(),
    "notice=Other": TESTS,
    "data={source: cifar10}": EVERYTHING,
    "data={test_share: 0.3}": EVERYTHING,
    f"data={{source: npz, sha256: {HASH}, pixel_range: [0, 9]}}": EVERYTHING,
    f"data={{source: folder, sha256: {HASH}, train_folders: a/<class>, test_folders: <class>}}": EVERYTHING,
    "data={held_out_classes: [9]}": EVERYTHING,
    "data={size: 16}": EVERYTHING,
    "data={train_images: 180}": EVERYTHING,
    "network={channels: [8, 8]}": rebuilt(RUNS),
    "network={hidden: 64}": rebuilt(RUNS),
    **{
        f"training={{{change}}}": rebuilt(RUNS)
        for change in (
            "epochs: 3",
            "batch_size: 9",
            "learning_rate: 1",
            "weight_decay: 0",
            "pad: 0",
            "flip: true",
            "schedule: {final: 0.5}",
            "drop_last: true",
            "validation_images: 20",
        )
    },
    **{
        f"conditions={{stdpc-mse: {{{change}}}}}": rebuilt(MSE)
        for change in (
            *("alpha_gen: 2", "alpha_disc: 1", "readout: cross_entropy", "scaling: symmetric"),
            *("train_steps: 3", "step_size: 0.1", "momentum: 0"),
            *(
                "reduction: sum",
                "alpha_disc: 1, tie_image: true",
                "reconstruct_image: true",
                "train_noise: 1",
            ),
            *("train_samples: 2", "epochs: 1", "decoder: {epochs: 1, learning_rate: 1}"),
            "network: {channels: [4], hidden: 8}",
            *("contrastive: 1", "learning_rate: 1", "weight_decay: 0"),
            *(DISCRIMINATIVE, f"{DISCRIMINATIVE}, loss: cross_entropy"),
            f"{DISCRIMINATIVE}, nudging: {{beta: 0.5}}",
        )
    },
    "conditions={stdpc-mse: {probe_steps: 3}}": rebuilt(MSE, 1),
    "conditions={stdpc-mse: {probe_noise: 1}}": rebuilt(MSE, 1),
    "conditions={stdpc-mse: {probe_cross_entropy: true}}": rebuilt(MSE, 1),
    "conditions={bpc: {description: Other}}": set(),
    "conditions={bpc: {movement_clamp: label}}": SUMMARY,
    "seeds=[6, 7, 8, 9]": rebuilt({f"runs/{condition}/seed-9" for condition in MAIN}),
    "evaluation={images: 150}": rebuilt(RUNS - SWEEP, 1),
    "evaluation={registered_images: 100}": REREAD,
    "evaluation={scored_images: 150}": rebuilt(SWEEP, 2)
    | {f"results/{run}/readouts.parquet" for run in RUNS}
    | TEMPERATURE,
    "evaluation={rounded: true}": rebuilt(SWEEP, 2)
    | {f"results/{run}/readouts.parquet" for run in RUNS}
    | TEMPERATURE,
    "evaluation={readouts: [mahalanobis]}": READ_AGAIN,
    "evaluation={variance_noise: 0.1}": TESTS,
    "evaluation={grid: {steps: [2], noise: [0.1]}}": READ_AGAIN,
    "evaluation={grid: {epochs: [1]}}": rebuilt(RUNS),
    "test_sets={noisy: {corruption: noise, severity: 1}}": READ_AGAIN
    | {"results/test-sets/data.safetensors"},
    "calibration={alphas: [1e-4, 1e-5, 1e-6]}": rebuilt({"calibration/alpha-1e-06/seed-1"}),
    "calibration={seeds: [1, 2]}": rebuilt({run.replace("seed-1", "seed-2") for run in SWEEP}),
    "calibration={accuracy_tolerance: 0.4}": AFTER_SELECTION,
    "calibration={preferred: 1e-6}": AFTER_SELECTION,
    "analysis={significance: 0.1}": TESTS,
    "analysis={correction: holm}": TESTS,
    "analysis={robustness_readouts: [max_probability, probe]}": TESTS,
    "analysis={normality: 0.1}": TESTS,
    "analysis={order: [h2, h3, h1, h4]}": TESTS,
    "analysis={hypotheses: {h3: {ratio_threshold: 2}}}": TESTS,
    "temperature={condition: bpc}": TEMPERATURE | TESTS,
    "temperature={match: bpc}": TEMPERATURE | TESTS,
    "temperature={sweep: [3]}": TEMPERATURE | TESTS,
    "solver={name: literal}": rebuilt(RUNS),
    "solver={check_images: 3}": rebuilt(RUNS),
    "solver={gradient_tolerance: 0.1}": rebuilt(RUNS),
    "solver={energy_tolerance: 0.1}": rebuilt(RUNS, 1),
    "solver={movement_tolerance: 0.1}": rebuilt(RUNS, 1),
}


def planned(project, *changes):
    """Less the review, which is cheap, and the tables that it waits for."""
    found = dag.to_run(project.root, parse_config(changes), TARGETS)
    return {
        name for name in found if not name.startswith(("results/tests/", "results/review", "reports/tables/"))
    }


def test_every_key_is_listed():
    study = from_config({}).model_dump(exclude={"name", "kind"})
    study["conditions"] = study["conditions"]["bpc"]
    for key, value in study.items():
        changes = " ".join(change for change in KEYS if change.startswith(f"{key}="))
        assert changes and all(
            f"{part}:" in changes for part in (value if isinstance(value, dict) else ())
        ), key


@pytest.mark.parametrize("change", KEYS)
def test_config_key(built, change):
    assert planned(built, change) == KEYS[change]


def test_a_deleted_intermediate_is_rebuilt(project):
    (project.results / "runs/stdpc-mse/seed-7/evaluation.parquet").unlink()
    assert planned(project) == rebuilt({"runs/stdpc-mse/seed-7"}, 1)


def test_the_same_alpha_retrains_nothing_and_another_keeps_the_old_runs(built, project):
    target, run = "results/tiny/runs/bpc/seed-6/history.parquet", "runs/bpc/seed-6/[ch]*.*"
    project.snakemake(target, "--config", "calibration={accuracy_tolerance: 0.6}")
    assert project.ledger() == built.ledger() and project.contents(run) == built.contents(run)
    project.snakemake(target, "--config", "calibration={preferred: 1e-4}")
    assert project.contents(run) != built.contents(run)
    assert "dynamics.alpha_gen 1e-05, not 0.0001" in project.ledger()[-1]["reason"]
    project.snakemake(target)
    assert project.contents(run) == built.contents(run) and project.ledger()[-1]["event"] == "restored"
