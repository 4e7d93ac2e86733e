"""Whatever Snakemake's flags, nothing is lost or left looking current. A user's rule is as usual."""

import re
import shutil

import pandas as pd

from pcprobe.pipeline.code import SHIPPED

RUN = "runs/stdpc-ce/seed-6"
FASTER = ("--config", "training={learning_rate: 0.01}")


def test_without_hooks_a_replaced_run_is_kept_and_comes_back(built, project):
    shutil.rmtree(project.results / "store")
    project.snakemake(f"results/tiny/{RUN}/history.parquet", "--no-hooks", *FASTER)
    assert sorted(project.contents(f"superseded/{RUN}/*/*.*").values()) == sorted(
        built.contents(f"{RUN}/*.*").values()
    )
    assert not list(project.reports.glob("h*.json")) and not list(project.root.glob("reports/h*.json"))
    project.snakemake("reports/h1.json", "--no-hooks")
    assert project.contents() == built.contents() and project.report()["confirmatory"]


def test_touch_loses_nothing_and_passes_nothing_stale(built, project):
    project.snakemake("--touch", "--forceall", *FASTER)
    assert project.contents() == built.contents() and project.ledger() == built.ledger()
    assert (project.root / "reports/h1.json").read_bytes() == (built.root / "reports/h1.json").read_bytes()
    assert f"results/{RUN}/checkpoint.safetensors" in project.planned(*FASTER)


def test_deleting_all_output_costs_no_training(built, project):
    shutil.rmtree(project.results / "store")
    project.snakemake("--delete-all-output")
    assert not project.contents()
    project.snakemake("reports/h1.json")
    assert project.contents() == built.contents() and project.ledger() == built.ledger()


def test_what_an_amended_plan_drops_is_set_aside(project):
    with (project.root / "config/studies/tiny.yaml").open("a") as file:
        file.write("temperature: null\n")
        file.write("analysis: {order: [h3, h1, h4], hypotheses: {h2: null, h1: {gates: {h2: null}}}}")
    project.pcprobe("register", "--amend", "fewer questions")
    project.snakemake("reports/h1.json")
    dropped = ("reports/h2.json", "reports/figures/figure3.png", "results/temperature.parquet")
    for top, _, name in (each.partition("/") for each in dropped):
        assert not (project.root / top / "tiny" / name).exists()
        assert list(project.results.glob(f"superseded/analysis/*/{top}/{name}"))
    assert not (project.root / "reports/h2.json").exists() and "passed" in project.pcprobe("audit")


def test_conditions_that_train_alike_are_trained_once(built, project):
    project.edit(
        "config/studies/tiny.yaml", "{bpc:", "{stdpc-mse: {readout: cross_entropy, probe_steps: 3}, bpc:"
    )
    runs = [f"runs/{name}/seed-9" for name in ("stdpc-ce", "stdpc-mse")]
    targets = [*(f"results/tiny/{run}/readouts.parquet" for run in runs), "--config", "seeds=[7, 8, 9]"]
    project.snakemake(*targets)
    project.snakemake(*targets, "--forcerun", "train")
    events = [
        (entry["event"], entry["run"]) for entry in project.ledger()[11:] if entry["event"] != "requested"
    ]
    assert events == [("trained", runs[0]), ("shared", runs[1])] * 2
    first, second = (project.contents(f"{run}/[ce]*.*").values() for run in runs)
    assert len(set(first) & set(second)) == 1


def documented(text):
    docs = (SHIPPED / "docs/architecture.md").read_text()
    return next(block for block in re.findall(r"```python\n(.*?)```", docs, re.DOTALL) if text in block)


def test_the_documented_node_takes_one_file_and_one_rule_and_is_audited(project):
    (project.root / "src/pcprobe/studies/probe/nodes/spread.py").write_text(documented("def build"))
    (project.root / "workflow/local.smk").write_text(documented("rule spread"))
    project.snakemake("spread")
    assert len(pd.read_parquet(project.results / "spread.parquet")) == 3
    project.edit("src/pcprobe/studies/probe/nodes/spread.py", ".std()", ".mean()")
    assert any("spread.parquet: delta in row 0" in failure for failure in project.failures())


def test_the_documented_rule_of_a_users_own_behaves_as_snakemakes_rules_do(project):
    (project.root / "workflow/local.smk").write_text(documented("rule best_seeds"))
    project.snakemake("best_seeds")
    output = project.reports / "best_seeds.csv"
    best = pd.read_parquet(project.results / "summary.parquet")["delta"].max()
    assert len(pd.read_csv(output)) == 3 and pd.read_csv(output)["delta"].round(9)[0] == round(best, 9)
    assert "Nothing to be done" in project.snakemake("best_seeds")

    project.edit("workflow/local.smk", "seeds=3", "seeds=2")
    assert "Params have changed" in project.snakemake("best_seeds")
    project.edit("workflow/local.smk", "index=False)", "index=False); raise SystemExit")
    assert "Code has changed" in project.snakemake("best_seeds", "--dry-run")
    project.edit("workflow/local.smk", "raise SystemExit", "os.kill(os.getpid(), 9)")
    project.snakemake("best_seeds", fails=True)
    assert "incomplete" in project.snakemake("best_seeds", fails=True)
