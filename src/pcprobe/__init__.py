"""Reproduce and audit the K-way energy probe study."""
