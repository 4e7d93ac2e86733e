extends: rgp
title: A short form of the RGP study
notice: A short form with tiny samples and chains. It tests the workflow, and its verdicts mean nothing.
replicates: [0, 1]
# Stored studies extend this file, so its plan must not change. That is why it names the plain sampler.
experiments:
  depth:
    problems: [sine, bowl]
    rows: 20
    test_rows: 20
    priors: {default: {rho: 4, rho_per_layer: false, slope_scale: 0.1, depths: [1, 4, 5, 6]}}
    estimator: &brief {sampler: hmc, n_chains: 2, n_warmup: 4, n_draws: 6, n_steps: 5, max_sweeps: null}
  peers:
    problems: [sine, bowl]
    rows: 20
    test_rows: 20
    deep_gp_steps: 5
    gp_restarts: 0
    estimator: *brief
    per_unit: null
  planted: {rows: 20, terms: [2, 10], estimator: *brief}
  collapse: {depth: 4, widths: [5], draws: 10}
  rates: {sizes: [25, 400], datasets: 5}
  concentration: {sizes: [25, 50], log2_points: 7, estimator: {<<: *brief, thin: 2}}
  selection: {rows: 20, spikes: [0.1], estimator: *brief}
  surprise: {repetitions: 2, estimator: *brief}
  spectrum: {rows: 24, draws: 3, estimator: {<<: *brief, rho: 1, slope_scale: 1}}
