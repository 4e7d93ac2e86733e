"""The study's rules on cases that can be checked by hand, and its short form from end to end."""

import json
import sys
from pathlib import Path

import forking
import numpy as np
import pandas as pd
import pytest
from scipy import integrate, stats

from pcprobe.analysis.claims import check, claim
from pcprobe.errors import InputError
from pcprobe.pipeline.code import PACKAGE, SHIPPED
from pcprobe.rgp.mixture import Mixture
from pcprobe.studies.loading import from_config
from pcprobe.studies.rgp.experiments import rates
from pcprobe.studies.rgp.experiments.concentration import squared_hellinger
from pcprobe.studies.rgp.experiments.divergence import kl_rate
from pcprobe.studies.rgp.experiments.fitting import score
from pcprobe.studies.rgp.experiments.problems import NOISE_SD, Split, split
from pcprobe.studies.rgp.experiments.surprise import respond
from pcprobe.studies.rgp.report.aims import aims
from pcprobe.studies.rgp.report.claims import claims


def replicates(*values):
    return pd.Series(values, pd.RangeIndex(len(values), name="replicate"))


@pytest.mark.parametrize(
    ("claimed", "verdict"),
    [
        ({"above": -0.5}, "supported"),
        ({"above": -0.4}, "inconclusive"),
        ({"above": 4.5}, "refuted"),
        ({"below": -0.5}, "refuted"),
        ({"above": -1, "below": 4.4}, "inconclusive"),
        ({"above": -1, "below": 4.5}, "supported"),
    ],
)
def test_a_check_compares_the_interval(claimed, verdict):
    assert check("", replicates(1, 2, 3), **claimed)["verdict"] == verdict  # 2 ± 4.303/√3


def test_a_claim_is_as_weak_as_its_weakest_check():
    good, bad, absent = (check("", replicates(*v), above=0) for v in ((1, 1), (-1, -1), (1, 1, np.nan)))
    verdicts = [
        claim("", "", *checks)["verdict"] for checks in ([good], [good, absent], [good, absent, bad], [])
    ]
    assert verdicts == ["supported", "not measured", "refuted", "not measured"]


@pytest.mark.parametrize(
    "name", ["depth", "planted", "concentration", "selection", "surprise", "spectrum", "peers"]
)
def test_nothing_is_decided_on_fits_that_did_not_converge(name):
    """With the published tables, as if the fits of one experiment's first replicate had failed."""
    home = Path(__file__).parents[2] / "reports/published/rgp"
    tables = {path.stem: pd.read_parquet(path) for path in home.glob("*.parquet")}
    table, rules = tables[name], from_config({"study": "rgp"}).rules.plain()
    table[["rhat", "rhat_noise", "rhat_terms"]], table["ess"] = 1.0, table.index
    table["converged"] = (table.replicate > 0).astype(int)
    words = {
        "depth": ("T = ", "T ≥ ", "Enough depth", "Depths"),
        "planted": ("planted",),
        "concentration": ("The posterior concentrates", "Hellinger"),
        "selection": ("selects",),
        "surprise": ("The RGP shows",),
        "spectrum": ("(posterior)",),
        "peers": ("predictive spread",),
    }[name]
    resting = [each for each in claims(tables, rules) if any(word in each["claim"] for word in words)]
    assert resting and {each["verdict"] for each in resting} == {"inconclusive"}
    assert all("did not converge" in check["what"] for each in resting for check in each["checks"])


def test_aims_allow_a_standard_error_only_on_diabetes():
    scores = {"RGP": [0.0, 0.0], "weak": [-1.0, -1.0], "strong": [0.3, -0.1]}
    table = pd.DataFrame(
        {"problem": problem, "method": method, "replicate": k, "log_score": value, "coverage": coverage}
        for problem, coverage in (("sine", 0.95), ("diabetes", 0.85))
        for method, values in scores.items()
        for k, value in enumerate(values)
    )
    results = [
        (a["best_peer"], a["score_met"], a["coverage_met"]) for a in aims(table, {"coverage": [0.9, 0.99]})
    ]
    assert results == [("strong", False, True), ("strong", True, False)]


def test_the_kl_rate_is_the_integral():
    def one_output(shift):
        truth, rival = stats.norm(0, 0.5), stats.norm(shift, 0.8)
        return integrate.quad(lambda y: truth.pdf(y) * (truth.logpdf(y) - rival.logpdf(y)), -9, 9)[0]

    assert kl_rate(0.3**2 + 1, 0.8**2, 0.5**2, 3) == pytest.approx(sum(map(one_output, (0, 0.3, 1))))


def test_the_free_energy_of_the_posterior_is_the_surprise():
    table = rates.run(0, sizes=[25], datasets=3)
    assert table.posterior_gap.max() < 1e-8 < table.gap.min()


def test_hellinger_distance_between_gaussians():
    distance = squared_hellinger(np.array([[1.3]]), np.array([[0.3]]), np.array([1.0]))
    total = NOISE_SD**2 + 0.3**2
    assert distance == pytest.approx(
        1 - (2 * NOISE_SD * 0.3 / total) ** 0.5 * np.exp(-(0.3**2) / (4 * total))
    )


def test_surprise_and_belief_change_of_a_gaussian_mean():
    prior = Mixture(stats.norm.ppf((np.arange(20_000) + 0.5) / 20_000)[:, None], np.ones((1, 1)))
    # The predictive is N(0, 2), and the posterior after seeing 1 is N(½, ½).
    expected = {"surprise": -stats.norm.logpdf(1, scale=2**0.5), "belief_change": (np.log(2) - 0.25) / 2}
    assert respond(prior, 1.0) == pytest.approx(expected, abs=1e-3)


def test_scores_by_hand():
    errors, sds = np.array([0.0, 1, 2, 9]), np.array([[1.0, 2, 3, 4]])
    scores = score(Mixture(np.zeros((1, 4)), sds), Split(None, np.array([-2.0, 2]), None, errors, np.ones(4)))
    log_score = stats.norm.logpdf(errors / 2, scale=sds / 2).mean()
    expected = {"rmse": 21.5**0.5 / 2, "log_score": log_score, "coverage": 0.75, "excess_mse": 1}
    assert scores == pytest.approx(expected)


def test_diabetes_folds_hold_out_every_row_once():
    folds = [split("diabetes", replicate, 0, 0) for replicate in range(5)]
    assert len(np.unique(np.vstack([fold.x_test for fold in folds]), axis=0)) == 442
    assert all(len(np.unique(np.vstack([f.x, f.x_test]), axis=0)) == len(f.x) + len(f.x_test) for f in folds)


def test_a_misspelt_setting_is_refused():
    with pytest.raises(InputError, match=r"experiments\.peers\.estimator\.draws: unknown key"):
        from_config({"study": "rgp", "experiments": {"peers": {"estimator": {"draws": 5}}}})


def test_the_short_study_runs_exports_and_passes_the_audit(tmp_path):
    def call(program, *arguments, fails=False):
        command = [Path(sys.executable).with_name(program), *arguments]
        status, output = forking.run(command, tmp_path, str(PACKAGE.parent))
        assert bool(status) == fails, output
        return output

    title = "title=<b>*mine*</b>"
    profile = ("--workflow-profile", SHIPPED / "profiles/default")
    call(
        "snakemake",
        "-s",
        SHIPPED / "Snakefile",
        *profile,
        "--cores",
        "1",
        "--config",
        "study=rgp-quick",
        title,
    )
    call("pcprobe", "export", "bundle", "--study", "rgp-quick", "--config", title)
    call("pcprobe", "audit", "bundle")

    verdicts = {
        c["claim"]: c["verdict"]
        for c in json.loads((tmp_path / "bundle/verdicts.json").read_text())["claims"]
    }
    assert verdicts["A small r₁ makes the layers independent"] == "refuted"
    report = (tmp_path / "bundle/report.md").read_text()
    assert report.startswith(r"# \<b\>\*mine\*\</b\>")
    assert all(f"| {text} |" in report for text in verdicts if ">" not in text)
    figures = list(tmp_path.glob("bundle/figures/*.png"))
    assert len(figures) == 7
    assert all(f"(figures/{path.name})" in report for path in figures)

    # A study with one replicate does not replace that bundle.
    run = ("pcprobe", "run", "--cores", "1")
    (tmp_path / "results").rename(tmp_path / "whole")
    call(*run, "results/rgp-quick/rates/replicate-0.parquet", "--config", "study=rgp-quick")
    assert "not among your results" in call(
        "pcprobe", "export", "bundle", "--partial", "--study", "rgp-quick", fails=True
    )

    # Replicates that were seen and then left out of the plan are named.
    assert "17 imported" in call("pcprobe", "import", "bundle")
    amended = ("--config", "replicates=[0, 2]")
    call("pcprobe", "register", "--study", "rgp-quick", "--amend", "another replicate", *amended)
    call(*run, "reports/rgp-quick/verdicts.json", *amended, "study=rgp-quick")
    found = json.loads((tmp_path / "reports/rgp-quick/verdicts.json").read_text())
    assert not found["confirmatory"] and "depth/replicate-1" in found["history"]["outside_plan"]
    assert any("left out of this one: collapse/replicate-1" in deviation for deviation in found["deviations"])
    assert "depth/replicate-1: an extra run" in call(
        "pcprobe", "audit", "--study", "rgp-quick", *amended, fails=True
    )
