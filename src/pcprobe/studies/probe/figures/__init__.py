"""A probe study's figures."""
