# snakemake --profile slurm, or pcprobe run --slurm; see docs/cluster.md. profiles/default still applies.
executor: slurm
jobs: 50
latency-wait: 60
# A job that runs out of time carries on from its last save.
retries: 2
default-resources:
  mem_mb: 2000
  runtime: 60
  # slurm_partition: NAME
  # slurm_account: NAME
# Megabytes and minutes, for the paper's network on the fast solver; `pcprobe estimate` gives yours.
# These rules ask for one GPU if the study has `device: cuda`.
set-resources:
  train:
    mem_mb: 3000
    runtime: 60
  run_command:
    mem_mb: 3000
    runtime: 60
  evaluate: &evaluation
    mem_mb: 2000
    runtime: 20
  evaluate_series: *evaluation
  dissect: *evaluation
