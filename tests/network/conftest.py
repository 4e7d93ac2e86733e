from pathlib import Path

import pytest

from pcprobe.data.sources import load_split
from pcprobe.network.runtime import prepare
from pcprobe.studies.loading import from_config


@pytest.fixture(scope="session", autouse=True)
def one_thread():
    prepare(1)


@pytest.fixture(scope="session")
def demo():
    return from_config({"study": "demo"})


@pytest.fixture(scope="session")
def digits(demo):
    return load_split(demo.data, Path(), train=True)
