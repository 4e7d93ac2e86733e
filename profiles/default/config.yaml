# Conveniences only: the workflow is right without them, so a profile of your own can take this one's place.
# Snakemake's default scheduler solves an integer program at each step, which takes longer than most of our jobs.
scheduler: greedy
# How many jobs share a GPU, if the study uses one. Override it with `--resources gpu_jobs=N`.
resources:
  gpu_jobs: 4
