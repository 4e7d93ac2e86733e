import numpy as np
import pandas as pd
import pytest
from scipy.special import softmax
from sklearn.metrics import roc_auc_score

from pcprobe.analysis.readouts import read_out, scores
from pcprobe.analysis.temperature import ablate, share_removed


def evaluation(seed, scale=1.0, count=300, classes=12):
    random = np.random.default_rng(seed)
    labels = random.integers(classes, size=count)
    logits = (scale * (random.normal(size=(count, classes)) + 2 * np.eye(classes)[labels])).astype(np.float32)
    parts = {"logit": logits} | {
        name: 5 + random.normal(size=logits.shape) - logits / scale
        for name in ("energy", "unsettled_energy", "generative_energy", "discriminative_energy")
    }
    columns = {f"{name}_{k}": values[:, k] for name, values in parts.items() for k in range(classes)}
    return pd.DataFrame({"image": range(count), "label": labels, **columns}), labels, parts


def test_scores_against_scikit_learn():
    table, labels, parts = evaluation(0)
    found = scores(read_out(table))
    probabilities, energies = np.sort(softmax(parts["logit"].astype(float), 1)), np.sort(parts["energy"])
    right, probe_right = parts["logit"].argmax(1) == labels, parts["energy"].argmin(1) == labels
    probe = roc_auc_score(probe_right, energies[:, 1] - energies[:, 0])
    assert found["delta"] == pytest.approx(probe - roc_auc_score(right, probabilities[:, -1]))
    margin = probabilities[:, -1] - probabilities[:, -2]
    assert found["delta_as_written"] == pytest.approx(probe - roc_auc_score(right, margin))
    assert (found["softmax_accuracy"], found["probe_accuracy"]) == (right.mean(), probe_right.mean())
    assert found["generative_energy"] == pytest.approx(parts["generative_energy"].mean())


def test_the_probes_confidence_in_softmaxs_prediction():
    table, labels, parts = evaluation(1, count=40)
    readouts = read_out(table)
    assert "label" not in readouts
    for row, (logits, energies) in enumerate(zip(parts["logit"], parts["unsettled_energy"], strict=True)):
        expected = np.delete(energies, logits.argmax()).min() - energies[logits.argmax()]
        assert readouts["unsettled_margin_at_softmax"][row] == pytest.approx(expected)
        assert readouts["true_logit"][row] == logits[labels[row]]


def test_a_run_without_errors_has_no_auroc2():
    table, _, parts = evaluation(2)
    found = scores(read_out(table.assign(label=parts["logit"].argmax(1))))
    assert np.isnan([found["softmax_auroc2"], found["delta"]]).all() and found["probe_auroc2"] > 0


def test_temperature_matches_the_other_conditions_norm():
    (large, labels, parts), (small, _, small_parts) = evaluation(3, scale=6), evaluation(4, scale=0.4)
    table = ablate({6: read_out(large)}, [read_out(small)], [2.0]).set_index("kind", drop=False)
    norms = [np.linalg.norm(each["logit"], axis=1).mean() for each in (parts, small_parts)]
    assert table.loc["matched", "temperature"] == pytest.approx(norms[0] / norms[1])
    right = parts["logit"].argmax(1) == labels
    areas = [
        roc_auc_score(right, softmax(parts["logit"].astype(float) / t, 1).max(1))
        for t in table["temperature"]
    ]
    assert table["softmax_auroc2"].tolist() == pytest.approx(areas)
    probe = table.loc["original", "probe_auroc2"]
    assert share_removed(table) == pytest.approx(1 - (probe - areas[1]) / (probe - areas[0]))
