"""`pcprobe.load`."""

import shutil

import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

import pcprobe
from pcprobe.errors import InputError
from pcprobe.pipeline.code import SHIPPED


def test_a_bundles_per_image_rows_give_its_per_seed_scores_and_its_verdict():
    results = pcprobe.load(SHIPPED / "reports/published/cifar10")
    rows = results.per_image(condition="bpc", seed=7).head(1280)
    scores = results.per_seed.set_index(["condition", "seed"])
    assert roc_auc_score(rows["probe_correct"], rows["probe_margin"]) == pytest.approx(
        scores["probe_auroc2"]["bpc", 7]
    )
    verdicts = results.verdicts.set_index("hypothesis")
    assert verdicts["mean"]["h1"] == pytest.approx(
        (scores["delta"]["bpc"] - scores["delta"]["stdpc-ce"]).mean()
    )
    assert list(verdicts["verdict"][["h1 supplement", "h3"]]) == ["confirmed", "not_confirmed"]
    assert len(results.per_image("movement")) == 30 * 1280 and len(results.table("table1")) == 3
    with pytest.raises(InputError, match="a bundle has no evaluation"):
        results.per_image("evaluation")


@pytest.mark.parametrize(("name", "table"), [("six-conditions", "readings"), ("rgp", "depth")])
def test_other_kinds_of_study(name, table):
    results = pcprobe.load(SHIPPED / "reports/published" / name)
    assert {"supported", "refuted"} <= set(results.verdicts["verdict"]) and len(results.table(table))


def test_a_study_is_opened_by_either_folder_and_never_gives_what_is_out_of_date(project):
    assert len(pcprobe.load(project.reports).per_image("evaluation", seed=6)) == 3 * 160
    assert pcprobe.load(project.results).per_seed.equals(pd.read_parquet(project.results / "summary.parquet"))
    shutil.copytree(
        project.results / "runs/bpc/seed-8", project.results / "runs/bpc/seed-7", dirs_exist_ok=True
    )
    with pytest.raises(InputError, match=r"summary.parquet is older than .*seed-7"):
        pcprobe.load(project.results).verdicts  # noqa: B018
    with pytest.raises(InputError, match="has no results"):
        pcprobe.load(project.root)
