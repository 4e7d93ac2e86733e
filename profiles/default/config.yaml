# What is out of date is decided from the artefacts' receipts (docs/architecture.md), not from .snakemake/.
rerun-triggers: mtime
# Outputs are written whole or not at all, so none is ever incomplete.
ignore-incomplete: true
keep-incomplete: true
# pcprobe takes its own lock, which the system releases when a process is killed.
nolock: true
# A rule's `run:` only waits for a forked process, so it needs no Snakemake of its own.
force-use-threads: true
scheduler: greedy
# How many jobs share a GPU, if the study uses one. Override it with `--resources gpu_jobs=N`.
resources:
  gpu_jobs: 4
