import json
import shutil

import pytest
import torch

RUN = "runs/bpc/seed-8"


def others(project):
    return {name: content for name, content in project.contents().items() if not name.startswith(RUN)}


def states(project):
    return {row["run"]: row for row in json.loads(project.pcprobe("status", "--json"))["runs"]}


def test_a_rerun_after_a_fix_touches_one_run_and_is_on_record(built, project):
    project.edit("src/pcprobe/network/training.py", "beta1=0.9,", "beta1=0.8,")
    assert {row["state"] for row in states(project).values()} == {"stale"}
    assert "code of node train has changed" in states(project)[RUN]["detail"]
    output = project.pcprobe("rerun", "--seed", 8, "--condition", "bpc", "--reason", "fixed <beta1>")
    before, after = (each.report()["supplementary"]["per_seed"]["8"] for each in (built, project))
    row = next(line for line in output.splitlines() if line.startswith(f"Δ of {RUN}"))
    assert before != after and row.split()[-2:] == [f"{before:+.6f}", f"{after:+.6f}"] and "\nH1 " in output
    assert others(project) == others(built)
    kept = project.contents(f"superseded/{RUN}/*/*.*")
    assert sorted(kept.values()) == sorted(built.contents(f"{RUN}/*.*").values())
    assert list(project.contents("superseded/analysis/*/reports/h1.json").values()) == [
        (built.reports / "h1.json").read_bytes()
    ]
    report = project.report()
    assert report["history"]["reruns"] == [{"run": RUN, "reason": "fixed <beta1>", "weights_changed": True}]
    assert sorted(map(len, report["history"]["code_versions"].values())) == [1, 10]
    assert not report["confirmatory"] and project.ledger()[:11] == built.ledger()
    assert "<beta1>" not in (project.reports / "index.html").read_text()
    assert "Nothing to be done" in project.snakemake()
    audit = project.pcprobe("audit")
    assert "fixed <beta1>" in audit and "mixed versions" in audit
    project.edit("src/pcprobe/network/training.py", "beta1=0.8,", "beta1=0.7,")
    assert {row["state"] for row in states(project).values()} == {"stale"}


def test_forcerun_is_recorded_and_gives_the_same_bits(built, project):
    project.snakemake("reports/h1.json", "--forcerun", f"results/tiny/{RUN}/checkpoint.safetensors")
    report = project.report()
    assert report["history"]["reruns"] == [
        {"run": RUN, "reason": "forced in Snakemake", "weights_changed": False}
    ]
    assert report["confirmatory"] and project.contents() == built.contents()


def test_deleting_a_run_is_no_quiet_way_to_repeat_it(built, project):
    shutil.rmtree(project.results / RUN)
    project.snakemake("reports/h1.json")
    assert project.contents() == built.contents() and project.ledger() == built.ledger()
    for name in (RUN, "store/train"):
        shutil.rmtree(project.results / name)
    status = json.loads(project.pcprobe("status", "--json"))
    assert states(project)[RUN]["state"] == "missing" and status["seconds_left"] > 0
    project.snakemake("reports/h1.json")
    assert [rerun["run"] for rerun in project.report()["history"]["reruns"]] == [RUN]


def test_a_forced_run_is_trained_and_recorded_even_without_a_ledger(project):
    (project.results / "ledger.jsonl").unlink()
    project.snakemake(f"results/tiny/{RUN}/checkpoint.safetensors", "--force")
    assert [(each["event"], each["run"]) for each in project.ledger()] == [
        ("requested", RUN),
        ("trained", RUN),
    ]


@pytest.mark.skipif(
    torch.backends.cpu.get_cpu_capability() == "DEFAULT", reason="it has no vector unit to do without"
)
def test_other_weights_from_another_processor_are_put_down_to_it(project):
    project.environment |= {"ATEN_CPU_CAPABILITY": "default", "ONEDNN_MAX_CPU_ISA": "SSE41"}
    project.snakemake("reports/h1.json", "--forcerun", f"results/tiny/{RUN}/checkpoint.safetensors")
    report = project.report()
    assert "then on cpu" in report["history"]["reruns"][0]["machine"] and not report["confirmatory"]
    assert any("DEFAULT ONEDNN_MAX_CPU_ISA=SSE41" in deviation for deviation in report["deviations"])


def test_snakemake_ends_if_rerun_is_killed(project):
    process = project.start("pcprobe", "rerun", "--seed", 8, "--reason", "x")
    assert any("SNAKEMAKE" in line for line in process.stdout)
    process.kill()
    # Its output ends when the last process that could write to it has.
    assert "steps (100%) done" not in process.communicate(timeout=60)[0]


def test_a_bad_request_changes_nothing(built, project):
    for arguments, cause in (
        (("--seed", 99, "--reason", "x"), "seed 99 is not among"),
        (("--seed", 8, "--condition", "pc", "--reason", "x"), "no condition pc"),
        (("--seed", 8, "--reason", " "), "--reason"),
        (("--seed", 8, "--reason", "x", "--config", "training={epochs: 1}"), "other runs are stale"),
    ):
        assert cause in project.pcprobe("rerun", *arguments, fails=True)
    assert project.ledger() == built.ledger()


def test_a_fix_that_changes_the_data_is_not_taken_for_a_rerun(built, project):
    project.edit("src/pcprobe/data/sources.py", "order=1", "order=0")
    assert "other runs are stale" in project.pcprobe("rerun", "--seed", 8, "--reason", "x", fails=True)
    assert project.ledger() == built.ledger() and project.contents() == built.contents()


def test_amending_the_plan_to_other_seeds_shows_in_the_report(project):
    project.edit("config/studies/tiny.yaml", "6, 7, 8", "9, 10, 11")
    project.edit("config/studies/tiny.yaml", "seeds: [1]", "seeds: [2]")
    project.pcprobe("register", "--amend", "try others")
    project.snakemake("reports/h1.json")
    report = project.report()
    assert not report["confirmatory"] and report["plan"]["amendments"] == ["try others"]
    assert RUN in report["history"]["outside_plan"]
