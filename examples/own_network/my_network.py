"""A predictive coding network in plain torch. config/studies/own-network.yaml names it."""

import math

from torch import nn


class MyNetwork(nn.Module):
    """`up[n]` predicts layer n + 1 from layer n, and `down[n]` predicts layer n from layer n + 1."""

    def __init__(self, shape, classes, width=64):
        super().__init__()
        pixels = math.prod(shape)
        self.up = nn.ModuleList(
            [
                nn.Sequential(nn.Flatten(), nn.Linear(pixels, width), nn.Tanh()),
                nn.Linear(width, classes),
            ]
        )
        # Only rules with top-down errors use these.
        self.down = nn.ModuleList(
            [
                nn.Sequential(nn.Linear(width, pixels), nn.Unflatten(1, shape)),
                nn.Sequential(nn.Linear(classes, width), nn.Tanh()),
            ]
        )
