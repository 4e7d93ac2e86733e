kind: rgp
title: The claims made for the recursive Gaussian process
# A replicate has its own synthetic data and chains, and is one fold of five on diabetes.
replicates: [0, 1, 2, 3, 4]

# `estimator` takes RGPRegressor's arguments. `sampler: tempered` brings its defaults, and the plan lists them all.
experiments:
  depth:
    problems: [sine, bowl, diabetes]
    rows: 100
    test_rows: 400
    priors:
      default: {rho: 2, rho_per_layer: true, slope_scale: 1, depths: [1, 4, 5, 8]}
    estimator: {sampler: tempered}
  peers:
    problems: [sine, bump, softplus, bowl, diabetes]
    rows: 100
    test_rows: 400
    deep_gp_steps: 1000
    gp_restarts: 2
    estimator: {sampler: tempered}
    per_unit: {sampler: tempered, weights: per-unit}
  planted:
    rows: 100
    terms: [2, 5, 10]
    estimator: {sampler: tempered, max_sweeps: 9000}
  collapse: {depth: 10, widths: [5, 50], r1: [0.01, 1], draws: 100}
  rates: {sizes: [25, 100, 400, 1600, 6400], datasets: 100}
  concentration:
    sizes: [25, 100, 400]
    log2_points: 12
    estimator: {sampler: tempered, max_sweeps: 9000}
  selection:
    rows: 100
    spikes: [0.1, 0.001]
    estimator: {sampler: tempered, max_sweeps: 9000}
  surprise:
    repetitions: 5
    estimator: {sampler: tempered, max_sweeps: 9000}
  spectrum:
    rows: 100
    draws: 30
    # 64 inputs can fit 100 digits' values in many ways, and no budget within the study's reach converges.
    estimator: {sampler: tempered, depth: 4, width: 50, rho: 4, max_sweeps: 750}

# A claim is supported if the 95% interval of each of its checks lies on the claimed side of the threshold,
# refuted if one lies wholly on the other side, and otherwise inconclusive. A check that rests on any fit that
# did not converge is inconclusive.
rules:
  score_margin: 0.02 # nats a row by which one depth must beat another; "nearly as good" is within it
  posterior_mass: 0.5 # on the stated values of L
  terms_error: 2 # between a planted L and its posterior mean
  excess_mse: 1 # on the bowl: half of what one projection must leave
  collapse_ratio: 0.5 # share of draws that collapse, over the deep GP's
  likeness: 0.5 # correlation of neighbouring layers that counts as independent
  slope_tolerance: 0.1 # around a log-log slope of −½
  rate_error: 0.05 # nats a row, at the largest n
  gap_tolerance: 1.0e-6 # nats
  concentration: 0.9 # posterior mass at the largest n
  inclusion_auroc: 0.8
  selection_accuracy: 0.9 # of keeping the inputs whose slab probability is over ½
  spectrum_tolerance: 0.5 # around a log-log slope of −1
  coverage: [0.90, 0.99] # of 95% intervals
