"""The headline numbers of docs/moving-latents.md, from the per-image tables without pcprobe's code."""

import json
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import optimize, special, stats
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import cross_val_score

ROOT = Path(__file__).parents[2]
PAGE = (ROOT / "docs/moving-latents.md").read_text().replace("−", "-")
FASHION, CIFAR = "moving-latents", "moving-latents-cifar10"
REGISTERED = slice(1500)


@cache
def runs(study, condition):
    """For each seed, the table of each test set."""
    files = (ROOT / "reports/published" / study).glob(f"runs/{condition}/seed-*/readouts.parquet")
    return [dict(list(pd.read_parquet(file).groupby("reading"))) for file in sorted(files)]


def logits(table):
    return table.filter(regex=r"^logit_\d$").to_numpy(float)


def temperature(table):
    z, true = logits(table), table.true_logit.to_numpy(float)

    def nll(log_t):
        return np.mean(special.logsumexp(z / np.exp(log_t), axis=1) - true / np.exp(log_t))

    return np.exp(optimize.minimize_scalar(nll).x)


def cheap_scores(table):
    z = np.sort(logits(table))
    p, even = special.softmax(z, axis=1), np.arange(len(table)) % 2 == 0
    known = table.true_logit.notna()
    temperatures = np.where(even, temperature(table[~even & known]), temperature(table[even & known]))
    scores = {
        "largest probability": p[:, -1],
        "probability margin": p[:, -1] - p[:, -2],
        "logit margin": z[:, -1] - z[:, -2],
        "entropy": -stats.entropy(p, axis=1),
        "largest logit": z[:, -1],
        "p-norm logit": stats.zscore(z, axis=1)[:, -1],
        "temperature": special.softmax(z / temperatures[:, None], axis=1)[:, -1],
        "log-sum-exp": special.logsumexp(z, axis=1),
    }
    return pd.DataFrame(scores)


def aurocs(run, test_set, registered):
    """Of each cheap score, and of the probe, on softmax's predictions. Every set registers the same share."""
    parts = [run["clean"], run["unseen"]] if test_set == "unseen" else [run[test_set]]
    table, share = pd.concat(parts, ignore_index=True), 1500 / len(run["clean"])
    rows = np.concatenate([(part.image < share * len(part)) == registered for part in parts])
    positive = table.reading == "clean" if test_set == "unseen" else table.softmax_correct.astype(bool)
    scores = cheap_scores(table)[rows] if registered else cheap_scores(table[rows])
    scores["probe"] = table.probe_margin_at_softmax[rows].to_numpy()
    return {name: roc_auc_score(positive[rows], score) for name, score in scores.items()}


def assert_reported(values, study, hypothesis, digits=3, supplement=False):
    report = json.loads((ROOT / "reports/published" / study / f"{hypothesis}.json").read_text())
    report = report["supplementary"] if supplement else report
    low, high = stats.ttest_1samp(values, 0).confidence_interval()
    assert (np.mean(values), low, high) == pytest.approx((report["mean"], *report["ci95"]), abs=1e-5)
    assert f"{np.mean(values):+.{digits}f} ({low:+.{digits}f} to {high:+.{digits}f})" in PAGE


@pytest.mark.parametrize(
    ("study", "condition", "test_set", "hypothesis"),
    [
        (FASHION, "pc", "clean", "h7"),
        (FASHION, "pc", "noisy", "h9"),
        (FASHION, "pc", "unseen", "h11"),
        (FASHION, "bpc", "clean", "h13"),
        (FASHION, "bpc", "noisy", "h15"),
        (FASHION, "bpc", "unseen", "h17"),
        (CIFAR, "pc", "clean", "h4"),
        (CIFAR, "pc", "noisy", "h6"),
        (CIFAR, "pc", "unseen", "h8"),
    ],
)
def test_the_probe_against_the_best_cheap_score(study, condition, test_set, hypothesis):
    scored, validation = (
        pd.DataFrame([aurocs(run, test_set, registered) for run in runs(study, condition)])
        for registered in (True, False)
    )
    best = validation.drop(columns="probe").mean().idxmax()
    assert_reported(scored.probe - scored[best], study, hypothesis)


@pytest.mark.parametrize(("study", "hypothesis"), [(FASHION, "h24"), (CIFAR, "h10")])
def test_the_probe_against_its_linearisation(study, hypothesis):
    def gap(table):
        right = table.softmax_correct.astype(bool)
        settled, linear = table.probe_margin_at_softmax, table.linearised_margin_at_softmax
        return roc_auc_score(right, settled) - roc_auc_score(right, linear)

    assert_reported([gap(run["clean"][REGISTERED]) for run in runs(study, "pc")], study, hypothesis, digits=4)


@pytest.mark.parametrize(("readout", "hypothesis"), [("decay_rate", "h28"), ("unclamped", "h31")])
def test_what_a_readout_adds_under_other_folds(readout, hypothesis):
    def gain(table):
        scores = np.column_stack([cheap_scores(table)["logit margin"], table[f"{readout}_confidence"]])
        normal = stats.norm.ppf((stats.rankdata(scores, axis=0) - 0.5) / len(table))
        both, alone = (
            cross_val_score(LogisticRegression(), x, table.softmax_correct.astype(bool), scoring="roc_auc")
            for x in (normal, normal[:, :1])
        )
        return np.mean(both - alone)

    report = json.loads((ROOT / "reports/published" / FASHION / f"{hypothesis}.json").read_text())
    gains = [gain(run["clean"][REGISTERED]) for run in runs(FASHION, "bpc")]
    assert np.mean(gains) == pytest.approx(report["mean"], abs=0.001)


def test_the_contrastive_generator():
    def measures(condition):
        rows = []
        for run in runs(CIFAR, condition):
            table = run["clean"][REGISTERED]
            right, largest = table.softmax_correct.astype(bool), special.softmax(logits(table), axis=1).max(1)
            probe = roc_auc_score(table.probe_correct.astype(bool), table.probe_margin)
            rows.append({"delta": probe - roc_auc_score(right, largest), "accuracy": right.mean()})
        return pd.DataFrame(rows)

    plain, contrastive = measures("stdpc-ce"), measures("contrastive")
    assert_reported(plain.delta, CIFAR, "h14")
    assert_reported(contrastive.delta - plain.delta, CIFAR, "h15")
    assert_reported(contrastive.delta, CIFAR, "h15", supplement=True)
    assert_reported(contrastive.accuracy - plain.accuracy, CIFAR, "h16")
