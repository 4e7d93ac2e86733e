"""The regression problems of benchmarks/rgp.py."""

import numpy as np
from sklearn import datasets
from sklearn.preprocessing import scale

Data = tuple[np.ndarray, np.ndarray]


def development() -> dict[str, Data]:
    """Problems of the kinds that the defaults were chosen on."""
    rng = np.random.default_rng(0)
    x, noise = rng.standard_normal((320, 6)), rng.standard_normal(320)
    index = scale(x @ rng.standard_normal(6))
    wine = rng.permutation(datasets.load_wine().data)
    return {
        "step": (x, np.tanh(4 * index) + 0.15 * noise),
        "kink": (x, np.abs(index) + 0.15 * noise),
        "lognormal": (x, np.exp(0.4 * index + 0.3 * noise)),
        "noisy": (x, index + noise),
        "friedman": datasets.make_friedman1(320, 6, noise=1.0, random_state=0),
        "wine": (wine[:, 1:], wine[:, 0]),
    }


def untouched() -> dict[str, Data]:
    """Twenty problems of up to 500 rows. Choose no setting on them, or they no longer test the defaults."""
    rng = np.random.default_rng(2027)

    def index(rows: int, inputs: int, correlation: float = 0.0) -> Data:
        own, common = rng.standard_normal((rows, inputs)), rng.standard_normal((rows, 1))
        x = own + (correlation / (1 - correlation)) ** 0.5 * common
        return x, scale(x @ rng.standard_normal(inputs))

    problems = {}
    for name, link, rows, inputs, correlation, noise in (
        ("line", lambda s: s, 500, 20, 0.0, 0.5),
        ("cubic", lambda s: s**3 - 2 * s, 200, 4, 0.0, 0.5),
        ("hinge", lambda s: np.maximum(s, 0), 300, 8, 0.5, 0.1),
        ("cosine", lambda s: np.cos(1.5 * s), 250, 6, 0.0, 0.25),
        ("arctangent", lambda s: np.arctan(2 * s), 50, 3, 0.0, 0.2),
        ("peak", lambda s: 1 / (1 + 4 * s**2), 400, 5, 0.0, 0.1),
        ("wavy line", lambda s: s + 0.5 * np.sin(3 * s), 300, 3, 0.0, 0.2),
        ("clipped line", lambda s: np.clip(s, -1, 0.5), 150, 10, 0.8, 0.15),
        ("log of a square", lambda s: np.log1p(s**2), 500, 7, 0.3, 0.3),
        ("pure noise", lambda s: 0 * s, 100, 5, 0.0, 1.0),
    ):
        x, s = index(rows, inputs, correlation)
        problems[name] = x, rng.normal(link(s), noise)
    x, s = index(200, 5)
    problems["heavy-tailed noise"] = x, s + 0.3 * rng.standard_t(3, len(s))
    x, s = index(300, 4)
    problems["counts"] = x, rng.poisson(np.exp(1 + 0.6 * s))
    x, s = index(150, 4)
    problems["two outputs"] = x, rng.normal(np.tanh(np.add.outer(s, [0, 1])), 0.2)
    x = rng.standard_normal((200, 4))
    problems["product"] = x, rng.normal(x[:, 0] * x[:, 1] + x[:, 2], 0.3)
    iris, cancer = datasets.load_iris().data, datasets.load_breast_cancer().data[:500]
    return problems | {
        "Friedman 2": datasets.make_friedman2(200, noise=125, random_state=1),
        "Friedman 3": datasets.make_friedman3(200, noise=0.1, random_state=1),
        "sparse line": datasets.make_sparse_uncorrelated(100, random_state=1),
        "iris, petal width": (iris[:, :3], iris[:, 3]),
        "breast cancer, worst texture": (cancer[:, :10], cancer[:, 21]),
        "linnerud": datasets.load_linnerud(return_X_y=True),
    }
