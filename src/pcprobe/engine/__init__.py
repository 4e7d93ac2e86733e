"""Runs jobs, for Snakemake and for the commands."""
