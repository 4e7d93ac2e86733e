"""Readouts, summaries and hypothesis tests: tables in, results out. No torch."""
