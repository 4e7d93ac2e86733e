import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")

OUTSIDE = Path(os.environ.get("PCPROBE_TEST_DATA", Path(__file__).parents[2] / "shared"))
LONGEST = (
    "test_kills_at_twenty_random_points",
    "test_the_short_study_runs_exports_and_passes_the_audit",
    "test_from_nothing_to_a_bundle_and_back",
)


def pytest_collection_modifyitems(items):
    """The longest tests start first, so that no worker is left waiting for one at the end."""
    items.sort(key=lambda item: item.name not in LONGEST)


@pytest.fixture(scope="session")
def outside():
    """Find a third-party file, which is not redistributed; skip the test without it."""

    def find(name):
        if not (OUTSIDE / name).exists():
            pytest.skip(f"{name} is third-party data; set PCPROBE_TEST_DATA to the folder that holds it")
        return OUTSIDE / name

    return find


@pytest.fixture(scope="session")
def cifar10(outside, tmp_path_factory):
    """A folder with the official binary batches."""
    folder = tmp_path_factory.mktemp("cifar10")
    subprocess.run([sys.executable, outside("cifar10/unpack"), folder], check=True, capture_output=True)
    return folder
