"""What the first release stored opens whole, and nothing that it finished is made again.

fixtures/version-1.tar.xz was written by commit d6411a4, on made-up images. `finished` has a probe study with
a rerun, a study of the six conditions and one of the RGP. `half` has the probe study with five of its runs
trained and one interrupted. `bundle` is the export of the finished probe study.
"""

import json
import tarfile
from pathlib import Path

import pytest

from pcprobe.pipeline.formats import embedded


@pytest.fixture
def stored(built, tmp_path):
    with tarfile.open(Path(__file__).with_name("fixtures") / "version-1.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    return lambda name, study="old": type(built)(tmp_path / name, study)


def numbers(report):
    return {key: report[key] for key in ("verdict", "confirmatory", "per_seed", "p", "deviations", "plan")}


def test_a_finished_study(stored):
    study = stored("finished")
    files, ledger, before = study.contents("*/*/seed-*/[ce]*.*"), study.ledger(), study.report()
    assert "passed" in study.pcprobe("audit")
    study.pcprobe("run", "--cores", 2)
    assert study.contents("*/*/seed-*/[ce]*.*").items() >= files.items()
    assert study.ledger()[: len(ledger)] == ledger and [
        e["event"] for e in study.ledger()[len(ledger) :]
    ] == ["checked"]
    assert numbers(study.report()) == numbers(before) and before["confirmatory"]
    assert json.loads((study.results / "superseded/version-1/reports/h1.json").read_text()) == before
    study.pcprobe("export", "../bundle")
    assert "passed" in study.pcprobe("audit", "../bundle")


def test_a_half_finished_study_ends_as_the_finished_one_did(stored):
    study, finished = stored("half"), stored("finished")
    (state,) = study.results.rglob(".resume-*")
    attempt, trained = embedded(state)["origin"]["attempt"], study.trained()
    study.pcprobe("run", "--cores", 2, "reports/h1.json")
    assert study.trained()[:5] == trained and len(study.trained()) == 11
    assert attempt in {entry.get("attempt") for entry in study.ledger()} and not state.exists()
    assert study.report()["confirmatory"] and study.report()["verdict"] == finished.report()["verdict"]
    assert "passed" in study.pcprobe("audit")


def test_a_bundle(stored):
    colleague, bundle = stored("colleague"), stored("bundle").root
    colleague.root.mkdir()
    assert "passed" in colleague.pcprobe("audit", bundle)
    assert "11 imported" in colleague.pcprobe("import", bundle)
    colleague.pcprobe("run", "--cores", 2)
    assert numbers(colleague.report()) == numbers(json.loads((bundle / "h1.json").read_text()))
    assert (
        not list(colleague.results.rglob("*.safetensors")) and not colleague.report()["history"]["unchecked"]
    )


@pytest.mark.parametrize(("name", "verdicts"), [("old-six", "predictions"), ("old-rgp", "verdicts")])
def test_the_other_kinds_of_study(stored, name, verdicts):
    study = stored("finished", name)
    runs = study.contents("*/replicate-*.*") | study.contents("runs/*/*/[cde]*.*")
    before = [claim["verdict"] for claim in study.report(verdicts)["claims"]]
    study.pcprobe("run", "--cores", 2, f"reports/{name}/{verdicts}.json", "--config", f"study={name}")
    assert runs and all((study.results / file).read_bytes() == content for file, content in runs.items())
    assert [claim["verdict"] for claim in study.report(verdicts)["claims"]] == before
    assert study.report(verdicts)["confirmatory"] and "passed" in study.pcprobe("audit", "--study", name)


def test_runs_by_that_release_are_stale_once_training_changes(stored, project):
    study = stored("finished")
    project.edit(
        "src/pcprobe/data/batches.py", "default_rng([seed, epoch])", "default_rng([seed, min(epoch, 20)])"
    )
    study.environment = project.environment
    assert any("the code of node train has changed" in failure for failure in study.failures())
