# The predecessor paper's protocol, with the details that it omits taken from its public scripts.
# docs/keys.md explains the keys that only this kind of study has.
kind: six-conditions
title: The predecessor paper's six conditions, on CIFAR-10

data: {source: cifar10}
network: {channels: [32, 64], hidden: 256}
training: {epochs: 25, batch_size: 128, learning_rate: 1.0e-4, weight_decay: 1.0e-4, pad: 4, flip: true}
evaluation: {images: 1280}
seeds: [42, 43, 44]

# C2 trains nothing: it looks inside C1's network.
conditions:
  c1:
    description: Standard PC, trained with cross-entropy on its output, and read as it trains.
    <<: &standard
      alpha_gen: 1
      alpha_disc: 0
      readout: cross_entropy
      scaling: standardised
      train_steps: 13
      probe_steps: 13
      step_size: 0.05
      momentum: 0.5
      softmax: max_probability
    read_epochs: [5, 10, 15, 20]
  c3:
    description: A network trained by backpropagation, with a post hoc decoder, whose epochs follow its own.
    <<: *standard
    train_steps: 0
    epochs: 5
    decoder: {epochs: 5, learning_rate: 1.0e-3}
    probe_steps: 0
    probe_cross_entropy: true
  c4:
    description: The control, trained by backpropagation for as long as C1. It has no probe.
    <<: *standard
    train_steps: 0
    probe_steps: 0
    read_epochs: [5, 10, 15, 20]
  c5: &langevin
    description: Standard PC, trained and probed with noise in its settling.
    <<: *standard
    epochs: 10
    train_steps: 50
    probe_steps: 50
    step_size: 0.01
    train_noise: 1.0e-2
    softmax: probability_margin
    read_noise: [1.0e-3, 1.0e-2, 1.0e-1, 1]
  c6:
    description: C5 with its losses averaged over the last noisy states (MCPC).
    <<: *langevin
    train_samples: 10
    read_noise: [1.0e-2]

# The paper has no decision rules; these are ours. A claim is supported if the 95% t interval over seeds of each of
# its checks lies in the claimed range, refuted if one lies wholly outside it, and otherwise inconclusive.
rules:
  equivalence: 0.02 # AUROC₂ differences that count as none; the paper's own yardstick is 0.018
  reference_epoch: 10 # the paper dates "extended training" from here
  gap_kept: 0.5 # share of the reference epoch's gap that must remain at the last
  relative_movement: 0.05 # A3: the largest layer's ‖z* − h‖ / ‖h‖
  consistency_ratio: 0.5 # A5: the top layer's error under the true class, over that under the others
  explained_share: 0.5 # R² of the energy margin on the log-softmax margin
  chance_margin: 0.05 # distance from ½ within which the residual's AUROC₂ counts as chance

solver:
  name: fast
  check_images: 4
  gradient_tolerance: 5.0e-3
  energy_tolerance: 1.0e-4
  movement_tolerance: 1.0e-3
