# The Fashion-MNIST benchmark of Pinchetti et al. (2025), with the settings of PCX's repository at v0.6.1.
# Nothing here was tuned by us. docs/learning.md describes the rules, and has the results.
title: Predictive coding rules and backpropagation, on Fashion-MNIST
data: {source: fashion-mnist, size: native}
network: &mlp {kind: mlp, hidden: [128, 128, 128], activation: gelu_tanh}
training:
  epochs: 25
  batch_size: 128
  drop_last: true
  learning_rate: 3.0e-4 # Each condition has its own, and its own decay.
  schedule: {warm_up: 0.1, peak: 1.1, final: 0.1}
  validation_images: 2000
evaluation: {images: 10000, registered_images: 1000, scored_images: 1000}
seeds: [1, 2, 3, 4, 5]

conditions:
  pc-se:
    description: "Discriminative PC: each layer predicts the next, with squared error on the output."
    rule: discriminative
    train_steps: 5
    step_size: 0.02607
    momentum: 0.1
    learning_rate: 2.972e-4
    weight_decay: 1.838e-3
  pc-ce:
    description: Discriminative PC with cross-entropy on the output.
    rule: discriminative
    loss: cross_entropy
    train_steps: 5
    step_size: 0.01313
    momentum: 0.4
    learning_rate: 2.771e-4
    weight_decay: 8.403e-4
  positive-nudging:
    description: Discriminative PC whose output is moved only part of the way to the label in training.
    rule: discriminative
    nudging: {beta: 0.75, growth: 0.02}
    train_steps: 8
    step_size: 0.01215
    momentum: 0.55
    learning_rate: 2.837e-4
    weight_decay: 4.780e-4
  negative-nudging:
    description: Discriminative PC whose output is moved away from the label in training, with the weights' step reversed.
    rule: discriminative
    nudging: {beta: -0.9, growth: 0.02}
    network: {<<: *mlp, activation: leaky_relu}
    train_steps: 6
    step_size: 0.02808
    momentum: 0.15
    learning_rate: 2.849e-4
    weight_decay: 2.520e-4
  ipc:
    description: Incremental PC, whose weights learn at every step of settling.
    rule: incremental
    network: {<<: *mlp, activation: leaky_relu}
    train_steps: 8
    step_size: 0.7997
    momentum: 0.25
    learning_rate: 2.691e-4
    weight_decay: 1.162e-2
  # The controls are probed with the settling of pc-se and pc-ce.
  bp-se:
    description: "A control: backpropagation with squared error."
    rule: backpropagation
    network: {<<: *mlp, activation: relu}
    learning_rate: 2.751e-4
    weight_decay: 1.717e-4
    probe_steps: 5
    step_size: 0.02607
    momentum: 0.1
  bp-ce:
    description: "A control: backpropagation with cross-entropy."
    rule: backpropagation
    loss: cross_entropy
    network: {<<: *mlp, activation: hard_tanh}
    learning_rate: 2.716e-4
    weight_decay: 8.732e-5
    probe_steps: 5
    step_size: 0.01313
    momentum: 0.4

analysis:
  significance: 0.05
  normality: 0.05
  order: [h1, h2]
  hypotheses:
    h1: {role: the probe against softmax, measure: delta, condition: pc-se, direction: greater, exploratory: true}
    h2:
      role: against backpropagation
      measure: probe_auroc2
      condition: pc-se
      reference: bp-se
      direction: greater
      exploratory: true

solver: {check_images: 32, gradient_tolerance: 1.0e-3}
