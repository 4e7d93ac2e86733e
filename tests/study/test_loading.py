import re

import dag
import pytest

from pcprobe.errors import InputError
from pcprobe.files import digest
from pcprobe.pipeline.code import SHIPPED
from pcprobe.pipeline.registration import plan_changes, read_registration, register
from pcprobe.studies.loading import folder_of, from_config, from_options


@pytest.fixture(autouse=True)
def studies(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "config/studies").mkdir(parents=True)
    return tmp_path / "config/studies"


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"sedes": [1]}, "sedes: unknown key"),
        ({"training": {"epoch": 3}}, "training.epoch: unknown key"),
        ({"seeds": [6, 7, 7, 8]}, "seeds: 7 is repeated"),
        ({"seeds": [6, 7]}, "seeds: "),
        ({"seeds": [2, 7, 8]}, "calibration.seeds: [2] are also"),
        ({"seeds": list(range(10, 2000))}, "more than the limit"),
        ({"calibration": {"alphas": ["1e-5", 0.00001]}}, "calibration.alphas: 1e-05 is repeated"),
        ({"training": {"epochs": True}}, "training.epochs: expected a number"),
        ({"training": {"learning_rate": "nan"}}, "training.learning_rate"),
        ({"evaluation": {"images": 10}}, "evaluation.registered_images"),
        ({"evaluation": {"images": 5000}}, "evaluation.images: digits has only 1200"),
        ({"conditions": {"stdpc-mse": None}}, "there is no condition stdpc-mse"),
        ({"analysis": {"order": ["h1", "h2", "h3", "h4"]}}, "must come before h1"),
        ({"calibration": None}, "calibration: it needs exactly one"),
        ({"study": "cifar"}, "there is no study 'cifar'; there are cifar10, cifar10-quick, demo"),
        ({"study": "../preregistration"}, "there is no study"),
    ],
)
def test_a_bad_key_is_named(changes, message):
    with pytest.raises(InputError, match=re.escape(message)):
        from_config(changes)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("extends: demo\nseeds: [6, 7, 8]\nseeds: [9, 10, 11]\n", "seeds is given twice"),
        ("extends: mine\n", "circle"),
        ("seeds: [6\n", "not valid YAML"),
        ("- 6\n", "key: value"),
    ],
)
def test_a_bad_file_is_named(studies, text, message):
    (studies / "mine.yaml").write_text(text)
    with pytest.raises(InputError, match=message):
        from_config({"study": "mine"})


def test_every_spelling_of_a_value_is_the_same_study(studies):
    (studies / "mine.yaml").write_bytes(
        b"\xef\xbb\xbfextends: demo\r\ncalibration: {alphas: [1e-5, 1E-4]}\r\n"
    )
    typed = from_options(
        None, ["calibration={alphas: [0.00001, 1.0e-4]}", "seeds=[15,14,13,12,11,10,9,8,7,6]"]
    )
    spellings = [from_config({"study": "mine"}), typed, from_config({})]
    assert len({digest(study.plan()) for study in spellings}) == 1
    assert len({tuple(study.runs()) for study in spellings}) == 1


@pytest.mark.parametrize("path", sorted(SHIPPED.glob("config/studies/*.yaml")), ids=lambda path: path.stem)
def test_shipped_studies_follow_their_registered_plans(path):
    study = from_config({"study": path.stem})
    assert plan_changes(study.name, study.plan(), read_registration(folder_of(study).registration)) == []


def test_cifar10_plans_the_papers_fifty_runs(tmp_path):
    runs = [job.run for job in dag.jobs(tmp_path, {"study": "cifar10"}) if job.node == "train"]
    assert sum(run.startswith("calibration/") for run in runs) == 20 and len(runs) == 50


def test_a_plan_is_replaced_only_by_an_amendment_that_keeps_it(tmp_path):
    path, changed = tmp_path / "plan.json", from_config({"analysis": {"significance": 0.1}})
    original = register(from_config({}), path, path, None)
    assert register(from_config({"threads": 2, "title": "x"}), path, path, None) == original
    with pytest.raises(InputError, match=r"analysis\.significance: registered as 0\.05, now 0\.1"):
        register(changed, path, path, None)
    assert register(changed, path, path, "why")["amends"] == {"reason": "why", "registration": original}
    path.write_text(path.read_text().replace('"significance": 0.1', '"significance": 0.2'))
    with pytest.raises(InputError, match="was edited"):
        read_registration(path)
