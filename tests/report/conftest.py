import pytest
from report.synthetic import built


@pytest.fixture(scope="session")
def small(tmp_path_factory):
    """The paper's design at a small size, built up to its page."""
    overrides = {
        "study": "demo",
        "seeds": [6, 7, 8, 9],
        "evaluation": {"images": 300, "registered_images": 120},
    }
    return built(tmp_path_factory.mktemp("small"), overrides)
