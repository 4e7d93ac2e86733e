"""The reduced solver: see docs/solvers.md for the derivation."""
