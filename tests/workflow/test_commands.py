"""Conditions that an outside command runs."""

import json
import shutil
import time

import numpy as np
import pandas as pd
import pytest
from filelock import FileLock

import pcprobe
from pcprobe.errors import InputError
from pcprobe.pipeline.code import SHIPPED
from pcprobe.studies.loading import from_config
from pcprobe.studies.probe.command_table import as_evaluation


@pytest.fixture
def example(built, tmp_path):
    return type(built)(shutil.copytree(SHIPPED / "examples/outside_command", tmp_path / "example"), "outside")


def test_the_example_from_registration_to_a_colleagues_audit(example, tmp_path):
    example.pcprobe("register")
    example.pcprobe("run", "--cores", 2)
    results = pcprobe.load(example.results)
    assert example.report()["confirmatory"] and results.per_seed["softmax_accuracy"].min() > 0.7
    rows = results.per_image("evaluation", condition="settled", seed=2)
    delta = pcprobe.compare(
        rows["label"], energies=rows.filter(like="energy_"), logits=rows.filter(like="logit_")
    ).delta
    assert results.per_seed.set_index(["condition", "seed"])["delta"]["settled", 2] == pytest.approx(
        delta, abs=1e-5
    )

    # The script counts as code although only an argument names it, and a rerun lets the other runs stand.
    example.edit("train.py", "z - 0.1 *", "z - 0.2 *")
    assert any("the hash of train.py differs" in failure for failure in example.failures())
    example.pcprobe("rerun", "--seed", 2, "--condition", "brief", "--reason", "a longer step")
    assert len(example.trained()) == 7 and "2 versions of the code" in " ".join(
        example.report()["deviations"]
    )
    example.pcprobe("export", tmp_path / "bundle")

    colleague = type(example)(tmp_path / "colleague", "outside")
    colleague.root.mkdir()
    (colleague.root / "train.py").write_text("open('was run', 'w')")
    assert "passed" in colleague.pcprobe("audit", tmp_path / "bundle")
    assert "6 imported" in colleague.pcprobe("import", tmp_path / "bundle")
    colleague.pcprobe("run", "--cores", 2, "reports/h1.json")
    assert "passed" in colleague.pcprobe("audit", "--deep") and not (colleague.root / "was run").exists()
    assert colleague.report()["p"] == example.report()["p"]


def test_a_failure_shows_the_commands_own_words_and_no_shell_reads_its_arguments(example):
    script = "import sys; open(sys.argv[1] + '/tries', 'a').write('x'); sys.exit(sys.argv[2])"
    command = ["{python}", "-c", script, "{state}", "$HOME; {seed} | {other}", "{output}"]
    config = ("--config", f"conditions={json.dumps({'brief': {'command': command}})}")
    for _ in range(2):
        said = example.pcprobe(
            "run", "--cores", 1, "results/outside/runs/brief/seed-3/evaluation.parquet", *config, fails=True
        )
    assert "ended with status 1" in said and "\n$HOME; 3 | {other}\n" in said
    assert [path.read_text() for path in example.results.rglob("tries")] == ["xx"]


def test_the_command_ends_if_snakemake_is_killed(example):
    script = "import filelock, time; lock = filelock.FileLock('held').acquire()\n"
    script += "open('began', 'w'); time.sleep(100)"
    config = (
        f"conditions={json.dumps({'brief': {'command': ['{python}', '-c', script, '{seed}', '{output}']}})}"
    )
    process = example.start(
        "pcprobe",
        "run",
        "--cores",
        1,
        "results/outside/runs/brief/seed-3/evaluation.parquet",
        "--config",
        config,
    )
    while not (example.root / "began").exists():
        assert process.poll() is None
        time.sleep(0.05)
    process.kill()
    with FileLock(example.root / "held", timeout=30) as lock:
        assert lock.is_locked


TABLE = pd.DataFrame({"logit_0": [1.0, 2], "logit_1": [3.0, 4], "energy_0": [5.0, 6], "energy_1": [7.0, 8]})


def test_a_table_in_another_order_case_and_format_is_the_same_evaluation(tmp_path):
    TABLE.to_parquet(tmp_path / "plain")
    TABLE.assign(image=[0, 1], note="x")[::-1].rename(columns=str.upper).to_csv(tmp_path / "odd", sep=";")
    plain, odd = (as_evaluation(tmp_path / name, np.array([1, 0]), 2) for name in ("plain", "odd"))
    assert plain.equals(odd) and plain[list(TABLE)].equals(TABLE) and list(plain["label"]) == [1, 0]


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        (TABLE[:1], "it has 1 rows, and there are 2 test images"),
        (TABLE.filter(like="energy"), "needs the columns logit_0 to logit_1, and has energy_0"),
        (TABLE.drop(columns="energy_0"), "energy_0 to energy_1, and has 1 of them"),
        (TABLE.rename(columns={"logit_0": "logit_2"}), "from logit_1 to logit_2"),
        (TABLE.assign(energy_1=[1, np.inf]), "'energy_1'.*not a finite number"),
        (TABLE.assign(image=[1, 1]), "each of 0 to 1 once"),
    ],
)
def test_a_bad_table_is_refused_with_its_fault(tmp_path, table, cause):
    table.to_parquet(tmp_path / "output")
    with pytest.raises(InputError, match=cause):
        as_evaluation(tmp_path / "output", np.array([1, 0]), 2)


@pytest.mark.parametrize(
    ("condition", "cause"),
    [
        ({"command": "python train.py {seed} {output}"}, "conditions.mine.command: give a list"),
        ({"command": ["python", "{output}"]}, "must have {seed}"),
        ({"command": ["{seed}", "{output}"], "train_steps": 3}, "conditions.mine.train_steps: unknown key"),
    ],
)
def test_a_bad_command_is_named(condition, cause):
    with pytest.raises(InputError, match=cause):
        from_config({"study": "demo", "conditions": {"mine": condition}})


def test_commands_and_our_own_networks_share_a_study(built, project):
    shutil.copy(SHIPPED / "examples/outside_command/train.py", project.root)
    command = ["{python}", "train.py", "--seed={seed}", "--data={data}", "--output={output}"]
    project.snakemake(
        "reports/h1.json", "--config", f"conditions={json.dumps({'numpy': {'command': command}})}"
    )
    summary = pd.read_parquet(project.results / "summary.parquet").set_index("condition")
    assert (
        summary["delta"].notna().all() and summary.index[summary["movement"].isna()].tolist() == ["numpy"] * 3
    )
    assert len(project.trained()) == len(built.trained()) + 3
