"""A probe study's tables and verdicts, for readers."""
