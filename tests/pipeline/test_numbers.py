"""An interval's end that is near zero is compared on the scale of an interval."""

import json

import pytest

from pcprobe.pipeline.numbers import compare


@pytest.mark.parametrize(
    ("key", "change", "differs"),
    [("ci95", 5e-14, False), ("seeds_low", 5e-14, False), ("ci95", 1e-10, True), ("p", 5e-14, True)],
)
def test_two_versions_of_scipy_agree(key, change, differs):
    old, new = (json.dumps({key: [3.66e-5 + each, 0.004]}).encode() for each in (0, change))
    assert bool(compare(old, new, ".json")) == differs
