"""The network, its energy, the two solvers, training and the probe. Knows no file layout."""
