"""The present code reproduces the witnesses that were recorded from the first release.

Runs stored by that release stand on this evidence. A failure here means that they would all be made again.
"""

import json

import pytest

from pcprobe.network.exact import winograd
from pcprobe.pipeline.code import PACKAGE, node_named
from pcprobe.studies.loading import from_config
from pcprobe.witness import disagreement, trial

RECORDED = json.loads((PACKAGE / "pipeline/version_1_witnesses.json").read_text())


@pytest.mark.parametrize("name", RECORDED)
def test_the_first_releases_witnesses_are_reproduced(name):
    node = node_named("rgp_replicate" if name.startswith("rgp_") else name)
    for case in RECORDED[name]["cases"]:
        assert disagreement(case["witness"], node.witness(case["settings"])) is None


def test_a_witness_reaches_the_convolutions_of_wide_layers(monkeypatch):
    node = node_named("train")
    settings = from_config({"study": "cifar10"}).run_settings("stdpc-ce", 1).plain() | {"max_steps": 2}
    stored, right = node.witness(settings), winograd.Filters.weight_gradient
    monkeypatch.setattr(winograd.Filters, "weight_gradient", lambda *given: 1.2 * right(*given))
    assert "differs" in disagreement(stored, node.witness(settings))


def test_a_witness_sees_order_sign_and_loss_but_not_rounding_or_additions():
    def witness(**arrays):
        return {"trial": trial(arrays, 1e-6)}

    stored = witness(w=[1.0, 2, 3])
    assert disagreement(stored, witness(w=[1, 2, 3 + 1e-7], later=[5])) is None
    for changed in ([2, 1, 3], [-1, 2, 3], [1, 2, 3.0001]):
        assert "w differs" in disagreement(stored, witness(w=changed))
    assert "no longer a w" in disagreement(stored, witness(v=[1, 2, 3]))
