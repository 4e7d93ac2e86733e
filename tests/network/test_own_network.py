"""A network in the user's own file."""

from pathlib import Path

import pytest
from network.helpers import RULES, gradient_error, network_for, quiet, random_images, study_of

from pcprobe.errors import InputError
from pcprobe.files import FORMAT
from pcprobe.network.checkpoints import from_tensors
from pcprobe.network.evaluation import evaluate
from pcprobe.network.solvers import candidate
from pcprobe.network.training import Trainer
from pcprobe.pipeline.first_defaults import without_first_defaults
from pcprobe.pipeline.formats import encode
from pcprobe.pipeline.receipts import setting_changes
from pcprobe.pipeline.resume import ResumeFile
from pcprobe.studies.loading import from_config
from pcprobe.studies.networks import standalone
from pcprobe.studies.networks.nodes import evaluate as evaluate_node
from pcprobe.studies.networks.nodes import train as train_node
from pcprobe.witness import disagreement

EXAMPLE = (Path(__file__).parents[2] / "examples/own_network/my_network.py").read_text()
SPLIT = random_images(8)
WAVE = "import torch\nclass Wave(torch.nn.Module):\n    def forward(self, x):\n        return torch.sin(x)\n"


@pytest.fixture
def study(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def made(source=EXAMPLE, rule="bidirectional", **keys):
        Path("mine.py").write_text(source)
        network = {"file": "mine.py", "name": "MyNetwork", "options": {"width": 8}} | keys
        return study_of(RULES[rule] | {"network": network}, epochs=2)

    return made


def test_validation_imports_nothing_and_lists_the_files(study):
    condition = study("raise SystemExit", files=["more.py"]).conditions["it"]
    assert condition.code_files == (Path("mine.py"), Path("more.py"))


def test_known_layers_get_the_exact_solver(study):
    run = study().run_settings("it", 0)
    network = network_for(run, SPLIT)
    assert network.like.shape == (8, 240) and candidate("fast", network, run.dynamics) == "exact"
    assert gradient_error(network, SPLIT, run, "exact") < 1e-4


def test_any_other_layer_trains_by_literal_and_the_witness_sees_an_edit_to_a_listed_file(study, tmp_path):
    Path("waves.py").write_text(WAVE)
    chosen = study("from waves import Wave\n" + EXAMPLE.replace("nn.Tanh()", "Wave()"), files=["waves.py"])
    run, probe = chosen.run_settings("it", 0), chosen.probe_settings("it", None)
    trainer = Trainer("it", run, SPLIT, 4)
    assert {row["solver"] for row in trainer.train(ResumeFile(tmp_path, "it"), quiet)} == {"literal"}
    restored = from_tensors(trainer.network.tensors(), None, SPLIT.shape, probe)
    assert evaluate(restored, SPLIT, probe, quiet)[0].equals(
        evaluate(trainer.network, SPLIT, probe, quiet)[0]
    )
    for node, settings in ((train_node, run.plain()), (evaluate_node, probe.plain())):
        Path("waves.py").write_text(WAVE)
        stored = node.witness(settings)
        Path("waves.py").write_text("# A comment.\n" + WAVE)
        assert disagreement(stored, node.witness(settings)) is None
        Path("waves.py").write_text("# A comment.\n" + WAVE.replace("sin", "cos"))
        assert disagreement(stored, node.witness(settings))


def test_a_network_of_a_fixed_size_has_a_witness_too(study):
    fixed = study(
        EXAMPLE.replace("math.prod(shape)", "784").replace("width, classes)", "width, 10)"), "discriminative"
    )
    assert "exact in float32" in train_node.witness(fixed.run_settings("it", 0).plain())


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("class MyNetwork", "class Other", "mine.py has no MyNetwork"),
        ("import math", "import math +", "SyntaxError"),
        ("import math", "import math, waves", r"imports \S*waves.py. List that under network.files"),
        (", width=64", "", "unexpected keyword argument 'width'"),
        ("self.down", "self.other", "its rule has top-down errors, so it needs `down`"),
        ("nn.Linear(width, classes)", "nn.Linear(width, 7)", r"output has shape \(7,\), not \(4,\)"),
        (", nn.Unflatten(1, shape)", "", r"down\[0\] gives shape \(240,\), not \(2, 10, 12\)"),
        ("nn.Flatten()", "nn.Flatten(), nn.Dropout()", "cannot have dropout"),
    ],
)
def test_a_file_that_breaks_the_protocol_is_told_how(study, old, new, message):
    Path("waves.py").write_text(WAVE)
    with pytest.raises(InputError, match=message):
        network_for(study(EXAMPLE.replace(old, new)).run_settings("it", 0), SPLIT)


def test_evaluation_never_runs_a_file_that_only_the_checkpoint_names(study):
    ours = study()
    theirs = ours.run_settings("it", 0).plain()
    theirs["network"]["file"] = "theirs.py"
    Path("theirs.py").write_text("open('ran', 'w')")
    tensors = {
        name: value.numpy()
        for name, value in network_for(ours.run_settings("it", 0), SPLIT).tensors().items()
    }
    Path("theirs.safetensors").write_bytes(
        encode(tensors, ".safetensors", {"format": FORMAT, "settings": theirs})
    )
    with pytest.raises(InputError, match=r"its network.file is theirs.py, not mine.py"):
        standalone.evaluate(ours, "it", Path("theirs.safetensors"), None, 2, Path("out.parquet"))
    assert not Path("ran").exists()


def test_a_users_option_is_never_taken_for_a_default_of_ours(study):
    given, absent = (study(options=each).run_settings("it", 0).plain() for each in ({"width": 5}, {}))
    assert without_first_defaults(given) != without_first_defaults(absent)
    assert setting_changes(absent, given)


def test_no_hypothesis_may_ask_for_softmax_without_logits():
    with pytest.raises(InputError, match="stdpc-ce: its rule has no logits"):
        from_config(
            {"study": "dynamics", "conditions": {"stdpc-ce": {"rule": "generative", "readout": None}}}
        )
