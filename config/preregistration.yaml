# The plan of "Cross-Entropy Is Load-Bearing". It is transcribed from the paper, with the details that the
# paper omits taken from the authors' scripts; it is not the OSF record. docs/keys.md explains each key.

data: {source: cifar10}
network: {channels: [32, 64], hidden: 256}
training: {epochs: 25, batch_size: 128, learning_rate: 1.0e-4, weight_decay: 1.0e-4, pad: 4, flip: true}
evaluation: {images: 10000, registered_images: 1280}
seeds: [6, 7, 8, 9, 10, 11, 12, 13, 14, 15]

conditions:
  stdpc-ce: &stdpc
    description: Standard PC, with only top-down errors, trained with cross-entropy on its output.
    alpha_gen: 1
    alpha_disc: 0
    readout: cross_entropy
    scaling: standardised
    train_steps: 13
    probe_steps: 13
    step_size: 0.05
    momentum: 0.5
    movement_clamp: label
  stdpc-mse:
    <<: *stdpc
    description: Standard PC, trained with squared error in place of cross-entropy.
    readout: mse
  bpc:
    description: Bidirectional PC, whose energy has bottom-up errors as well as top-down ones.
    alpha_gen: calibrated
    alpha_disc: 1
    readout: none
    scaling: symmetric
    train_steps: 32
    probe_steps: 100
    step_size: 0.05
    momentum: 0.5
    movement_clamp: prediction

calibration:
  alphas: [1.0e-3, 1.0e-4, 1.0e-5, 1.0e-6]
  seeds: [1, 2, 3, 4, 5]
  accuracy_tolerance: 0.01
  preferred: 1.0e-5

analysis:
  significance: 0.05
  normality: 0.05
  order: [h3, h2, h1, h4]
  hypotheses:
    h3:
      role: manipulation check
      measure: movement
      condition: bpc
      reference: stdpc-ce
      direction: greater
      ratio_threshold: 10
    h2:
      role: replication
      measure: delta
      condition: stdpc-ce
      direction: less
    h1:
      role: primary
      measure: delta
      condition: bpc
      reference: stdpc-ce
      direction: greater
      gates:
        h3: The result cannot be attributed to bidirectional dynamics.
        h2: The study is uninformative about bPC.
      baseline: {probe_accuracy_lead: 0.05, softmax_auroc2_lag: 0.05, accuracy_flag: 0.10}
      supplementary: {measure: delta, condition: bpc, direction: greater}
    h4:
      role: exploratory
      measure: delta
      condition: stdpc-mse
      reference: stdpc-ce
      direction: greater
      exploratory: true

# Post hoc in the paper, and labelled so here.
temperature:
  condition: stdpc-ce
  match: stdpc-mse
  sweep: [0.5, 1, 2, 5, 10, 15, 20, 30]

# Ours, and no part of the registered plan.
solver:
  name: fast
  check_images: 4
  gradient_tolerance: 5.0e-3
  energy_tolerance: 1.0e-4
  movement_tolerance: 1.0e-3
