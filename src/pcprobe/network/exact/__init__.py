"""The exact solver: settling in displacements from the starting point. docs/solvers.md explains it."""
