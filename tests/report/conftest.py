from contextlib import contextmanager

import pytest
from report.synthetic import built

from pcprobe.studies.probe import report_graph


@contextmanager
def _few_resamples():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(report_graph, "BOOTSTRAP", {"resamples": 60, "seed": 0})
        yield


@pytest.fixture(scope="module", autouse=True)
def few_resamples():
    """Undone after each module, since published bundles are checked against the real number."""
    with _few_resamples():
        yield


@pytest.fixture(scope="session")
def small(tmp_path_factory):
    """The paper's design at a small size, built up to its page."""
    overrides = {
        "study": "demo",
        "seeds": [6, 7, 8, 9],
        "evaluation": {"images": 300, "registered_images": 120},
    }
    with _few_resamples():
        return built(tmp_path_factory.mktemp("small"), overrides)
