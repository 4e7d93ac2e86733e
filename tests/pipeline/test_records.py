"""The ledger, the comparison of numbers, and the defaults that stored records left out."""

import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import BaseModel

from pcprobe.errors import InputError
from pcprobe.pipeline import ledger
from pcprobe.pipeline.code import SHIPPED
from pcprobe.pipeline.first_defaults import FIRST_DEFAULTS, filled, without_first_defaults
from pcprobe.pipeline.job import Folder
from pcprobe.pipeline.ledger import Ledger
from pcprobe.pipeline.numbers import compare
from pcprobe.pipeline.receipts import recorded_jobs, setting_changes
from pcprobe.rgp.settings import Settings as Estimator
from pcprobe.settings import Settings
from pcprobe.studies.loading import from_config

NEVER_LEFT_OUT = {"data_dir", "analysis", "pad", "flip", "weight_decay", "solver", "name", "check_images"} | {
    f"{kind}_tolerance" for kind in ("gradient", "energy", "movement")
}
"""Keys with a default that no plan or receipt lacks: they are in none, or were once required."""


@given(st.integers(0, 400))
def test_a_ledger_that_was_cut_anywhere_keeps_its_whole_lines_and_grows_again(tmp_path_factory, cut):
    folder = Folder(*[tmp_path_factory.mktemp("ledger")] * 2)
    ledger.append(folder, *({"event": "requested", "run": run} for run in "abc"))
    content = (folder / ledger.NAME).read_bytes()
    (folder / ledger.NAME).write_bytes(content[: len(content) - cut])
    ledger.append(folder, {"event": "requested", "run": "d"})
    whole = content[: len(content) - cut + 1].count(b"\n")
    assert [entry["run"] for entry in Ledger(folder).entries] == [*"abc"[:whole], "d"]
    assert Ledger(folder, about="d").entries == Ledger(folder).entries[-1:]


def test_a_later_format_is_refused(tmp_path):
    (tmp_path / "provenance").mkdir()
    (tmp_path / "provenance/summary.json").write_text('{"format": 3}')
    with pytest.raises(InputError, match="has format 3"):
        recorded_jobs(Folder(tmp_path, tmp_path))


@pytest.mark.parametrize("name", ["../../outside.parquet", "results/../../outside.parquet", "/etc/hostname"])
def test_a_receipt_cannot_name_a_file_outside_its_study(tmp_path, name):
    receipt = json.loads((SHIPPED / "reports/published/cifar10/provenance/selection.json").read_text())
    (tmp_path / "provenance").mkdir()

    def jobs(sweep):
        files = {"under": "results", "inputs": {"sweep": sweep}, "outputs": {"selection": "selection.json"}}
        (tmp_path / "provenance/selection.json").write_text(
            json.dumps(receipt | {"format": 2, "files": files})
        )
        return recorded_jobs(Folder(tmp_path, tmp_path))

    assert jobs("calibration.parquet") and not jobs(name)


TABLE = pd.DataFrame(
    {"seed": [1, 2], "delta": [0.1, np.nan], "verdict": ["holds", "fails"], "label": ["a", "b"]}
)


@pytest.mark.parametrize(
    ("table", "is_number"),
    [
        (TABLE.assign(label=["A", "B"]), False),
        (TABLE.assign(new=1.0), False),
        (TABLE.rename(columns={"seed": "replicate"}), False),
        (TABLE.drop(columns="label"), False),
        (TABLE.drop(columns="seed"), True),
        (pd.concat([TABLE.assign(seed=0)[:1], TABLE]), False),
        (TABLE.assign(delta=[0.1 + 1e-8, np.nan]), True),
        (TABLE.assign(delta=[0.1, 0]), True),
        (TABLE.assign(verdict="holds"), True),
        (TABLE[:1], True),
        (pd.concat([TABLE.assign(delta=0.2), TABLE[1:]]), True),
    ],
)
def test_what_counts_as_a_changed_number_in_a_table(table, is_number):
    assert (
        compare(TABLE.to_parquet(), table.to_parquet(index=False), ".parquet", may_grow=True)[0].is_number
        == is_number
    )


@pytest.mark.parametrize(
    ("change", "is_number"),
    [
        ({"reason": "other words"}, False),
        ({"new": 2.0}, False),
        ({"verdict": "not_confirmed"}, True),
        ({"p": None}, True),
        ({"per_seed": {"6": 0.5}}, True),
        ({"ci95": [0.0, 1.1]}, True),
    ],
)
def test_what_counts_as_a_changed_number_in_a_report(change, is_number):
    old = {
        "verdict": "confirmed",
        "reason": "words",
        "p": 0.01,
        "per_seed": {"6": 0.5, "7": 0.25},
        "ci95": [0.0, 1.0],
    }
    before, after = (json.dumps(each).encode() for each in (old, old | change))
    assert compare(before, after, ".json")[0].is_number == is_number


def test_a_key_that_a_record_lacks_has_its_first_default_and_not_todays():
    stored = {"dynamics": {"steps": 3}}
    same, changed = ({"dynamics": {"steps": 3, "reduction": each, "later": None}} for each in ("mean", "sum"))
    assert filled(stored, changed) == same and without_first_defaults(same) == stored
    assert setting_changes(stored, changed) == [("dynamics.reduction", "mean", "sum")]


def models(base):
    for each in base.__subclasses__():
        yield each
        yield from models(each)


def test_every_default_has_a_first_default():
    for name in ("demo", "six-conditions", "rgp"):
        from_config({"study": name})
    classes: list[type[BaseModel]] = [Estimator, *models(Settings)]
    defaulted = {
        key
        for model in classes
        for key, field in model.model_fields.items()
        if not field.is_required() and field.get_default(call_default_factory=True) is not None
    }
    assert defaulted - NEVER_LEFT_OUT - FIRST_DEFAULTS.keys() == set()
