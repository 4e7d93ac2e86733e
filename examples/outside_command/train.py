"""A predictive coding network in plain NumPy, as an outside command: pcprobe never imports it.

One hidden latent z lies between the image x and the class y, with E = ½‖z − tanh(xW)‖² + ½‖y − zV‖².
"""

import argparse

import numpy as np

parser = argparse.ArgumentParser()
parser.add_argument("--seed", type=int, required=True)
parser.add_argument("--data", required=True)
parser.add_argument("--output", required=True)
parser.add_argument("--steps", type=int, default=20, help="Settling steps when probing.")
arguments = parser.parse_args()

data, random = np.load(arguments.data), np.random.default_rng(arguments.seed)
train, test = (
    data[name].reshape(len(data[name]), -1) / 127.5 - 1 for name in ("train_images", "test_images")
)
clamps = np.eye(data["classes"])
targets = clamps[data["train_labels"]]
W = random.normal(size=(train.shape[1], 32)) / np.sqrt(train.shape[1])
V = random.normal(size=(32, len(clamps))) / np.sqrt(32)


def settle(h, y, steps):
    """The latent, after descending the energy from its feedforward value h with the class clamped."""
    z = h
    for _ in range(steps):
        z = z - 0.1 * ((z - h) - (y - z @ V) @ V.T)
    return z


for _epoch in range(10):
    for rows in np.array_split(random.permutation(len(train)), len(train) // 10):
        x, y = train[rows], targets[rows]
        h = np.tanh(x @ W)
        z = settle(h, y, 10)
        W += 0.1 * x.T @ ((z - h) * (1 - h**2)) / x.size * 10
        V += 0.05 * z.T @ (y - z @ V) / len(x)

h = np.tanh(test @ W)
columns = {f"logit_{k}": column for k, column in enumerate((h @ V).T)}
for k, y in enumerate(clamps):
    z = settle(h, y, arguments.steps)
    columns[f"energy_{k}"] = (((z - h) ** 2).sum(1) + ((y - z @ V) ** 2).sum(1)) / 2
table = np.column_stack(list(columns.values()))
np.savetxt(arguments.output, table, delimiter=",", header=",".join(columns), comments="")
