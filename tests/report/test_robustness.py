import numpy as np
import pandas as pd
import pytest
from report.synthetic import job_of, table
from scipy import optimize, special, stats
from sklearn.metrics import roc_auc_score

from pcprobe.analysis.robustness_bootstrap import draw_weights
from pcprobe.analysis.robustness_variants import DEFAULT_READOUTS, SHARE
from pcprobe.files import read_json
from pcprobe.pipeline.code import node_named
from pcprobe.pipeline.job import work_for

SETS = {"registered": slice(0, 120), "other": slice(120, 300), "all": slice(0, 300)}


def fitted(logits, labels):
    def loss(log_t):
        return -special.log_softmax(logits / np.exp(log_t), axis=1)[np.arange(len(labels)), labels].mean()

    return np.exp(optimize.minimize_scalar(loss, bracket=(-1, 1), tol=1e-12).x)


def textbook(baseline, logits, labels):
    if baseline == "fitted_temperature":
        folds = [fitted(logits[SETS[name]], labels[SETS[name]]) for name in ("other", "registered")]
        return special.softmax(logits / np.repeat(folds, [120, 180])[:, None], axis=1).max(1)
    ordered, centred = np.sort(logits), logits - logits.mean(1, keepdims=True)
    p = special.softmax(ordered, axis=1)
    return {
        "max_probability": p[:, -1],
        "probability_margin": p[:, -1] - p[:, -2],
        "logit_margin": ordered[:, -1] - ordered[:, -2],
        "entropy": -stats.entropy(p, axis=1),
        "max_logit": ordered[:, -1],
        "pnorm_logit": centred.max(1) / np.linalg.norm(centred, axis=1),
    }[baseline]


def readouts(folder, condition, seed, row, temperature=1):
    """(correct, confidence) of the probe and of softmax, from the evaluation and the textbook definitions."""
    run = pd.read_parquet(folder / f"results/runs/{condition}/seed-{seed}/evaluation.parquet")
    source = "energy" if row["probe"] == "settled" else "unsettled_energy"
    logits, energy = (run.filter(regex=rf"^{name}_\d$").to_numpy(float) for name in ("logit", source))
    labels = run["label"].to_numpy()
    chosen = energy.argmin(1) if row["predictions"] == "own" else logits.argmax(1)
    margin = np.array([np.delete(each, k).min() - each[k] for each, k in zip(energy, chosen, strict=True)])
    softmax = textbook(row["baseline"], logits / temperature, labels)
    return (chosen == labels, margin), (logits.argmax(1) == labels, softmax)


def delta(both, images):
    probe, softmax = (roc_auc_score(correct[images], confidence[images]) for correct, confidence in both)
    return probe - softmax


def variant(folder, claim, **choices):
    rows, choices = table(folder, "robustness"), choices | {"claim": claim}
    (row,) = rows[(rows[list(choices)] == pd.Series(choices)).all(axis=1)].to_dict("records")
    return row


def test_the_plans_choices_give_the_registered_results(small):
    _, folder = small
    rows = table(folder, "robustness")
    assert rows.groupby("claim").size().to_dict() == {
        **dict.fromkeys(("H1", "H1 supplement", "H2", "H4", SHARE), 7 * 3 * 2 * 2),
        "H3": 3,
    }
    assert rows["post_hoc"].all()
    own = rows[rows["as_registered"]].set_index("claim")
    reports = {name.upper(): read_json(folder / f"reports/{name}.json") for name in ("h1", "h2", "h3", "h4")}
    for claim, report in (reports | {"H1 supplement": reports["H1"]["supplementary"]}).items():
        found = own.loc[claim, ["estimate", "seeds_low", "seeds_high", "p"]].tolist()
        assert found == pytest.approx([report["mean"], *report["ci95"], report["p"] or np.nan], nan_ok=True)
    assert own.loc[SHARE, "estimate"] == pytest.approx(table(folder, "table3")["share_removed"][0])


@pytest.mark.parametrize(("n", "baseline"), list(enumerate(DEFAULT_READOUTS[:7])))
def test_variants_agree_with_the_textbook(small, n, baseline):
    study, folder = small
    choices = {"images": list(SETS)[n % 3], "probe": ["settled", "unsettled"][n % 2]}
    row = variant(folder, "H1", baseline=baseline, predictions=["own", "softmax"][n // 2 % 2], **choices)
    ours, theirs = (
        [delta(readouts(folder, condition, seed, row), SETS[row["images"]]) for seed in study.seeds]
        for condition in ("bpc", "stdpc-ce")
    )
    assert row["estimate"] == pytest.approx(np.mean(ours) - np.mean(theirs), abs=1e-9)
    test = stats.ttest_rel if row["test"] == "t" else stats.wilcoxon
    assert row["p"] == pytest.approx(test(ours, theirs, alternative="greater").pvalue)
    assert row["outcome"] == ("holds" if row["p"] < 0.05 else "fails")


def test_the_interval_is_that_of_copying_out_the_drawn_seeds_and_images(small):
    study, folder = small
    row = variant(folder, "H2", baseline="entropy", images="other", probe="settled", predictions="own")
    runs = [readouts(folder, "stdpc-ce", seed, row) for seed in study.seeds]
    images, seeds = draw_weights([120, 180], 60, [0, 0]), draw_weights([4], 60, [0, 1])
    means = [
        np.mean(
            [delta(runs[n], np.repeat(range(120, 300), drawn[120:])) for n in np.repeat(range(4), counts)]
        )
        for drawn, counts in zip(images.T[1:], seeds.T[1:], strict=True)
    ]
    assert [row["low"], row["high"]] == pytest.approx(np.percentile(means, [2.5, 97.5]))


def test_the_share_matches_norms_on_the_images_that_it_scores(small):
    study, folder = small
    row = variant(folder, SHARE, baseline="entropy", images="other", probe="unsettled", predictions="softmax")

    def norm(condition, seed):
        run = pd.read_parquet(folder / f"results/runs/{condition}/seed-{seed}/evaluation.parquet")
        return np.linalg.norm(run.filter(regex="^logit").to_numpy(float)[120:], axis=1).mean()

    target = np.mean([norm("stdpc-mse", seed) for seed in study.seeds])
    original, rescaled = np.mean(
        [
            [
                delta(readouts(folder, "stdpc-ce", seed, row, t), SETS["other"])
                for t in (1, norm("stdpc-ce", seed) / target)
            ]
            for seed in study.seeds
        ],
        axis=0,
    )
    assert row["estimate"] == pytest.approx(1 - rescaled / original)
    fixed = table(folder, "robustness").query("claim == @SHARE and baseline == 'logit_margin'")
    assert set(fixed["estimate"]) == {0} and set(fixed["interval"]) == {"invariant"}


@pytest.mark.parametrize("clamp", ["label", "prediction"])
def test_h3_with_the_same_clamp_in_both_conditions(small, clamp):
    _, folder = small
    movement = pd.read_parquet(folder / "results/summary.parquet").pivot(
        index="seed", columns="condition", values=f"movement_{clamp}"
    )
    row = variant(folder, "H3", clamp=clamp)
    assert row["estimate"] == pytest.approx((movement["bpc"] / movement["stdpc-ce"]).mean())
    assert (row["outcome"], row["interval"]) == ("fails", "opposes")


def test_a_second_build_gives_the_same_table(small):
    job = job_of(*small, "robustness")
    again = node_named(job.node).build(work_for(job, small[1]))["robustness"]
    columns = ["estimate", "low", "high", "p"]
    pd.testing.assert_frame_equal(again[columns], table(small[1], "robustness")[columns], check_exact=True)
