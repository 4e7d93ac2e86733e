import pytest
from report.synthetic import built

from pcprobe.study import report_graph


@pytest.fixture(scope="session", autouse=True)
def few_resamples():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(report_graph, "BOOTSTRAP", {"resamples": 60, "seed": 0})
        yield


@pytest.fixture(scope="session")
def small(tmp_path_factory, few_resamples):
    """The paper's design at a small size, built up to its page."""
    overrides = {
        "study": "demo",
        "seeds": [6, 7, 8, 9],
        "evaluation": {"images": 300, "registered_images": 120},
    }
    return built(tmp_path_factory.mktemp("small"), overrides)
