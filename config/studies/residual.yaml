# Error-based PC against backpropagation, in a residual network with 12 latents and 24 layers of weights.
title: Error-based predictive coding in a deep residual network, on Fashion-MNIST
data: {source: fashion-mnist, size: native}
network: {kind: residual, dense: [128], blocks: 11, activation: gelu_tanh}
training:
  epochs: 5
  batch_size: 128
  drop_last: true
  learning_rate: 5.0e-4
  weight_decay: 1.0e-3
  schedule: {warm_up: 0.1, peak: 1.1, final: 0.1}
  validation_images: 2000
evaluation: {images: 10000, registered_images: 1000, scored_images: 1000}
seeds: [1, 2, 3]

conditions:
  # With a step_size of 0.01 or more, training learns to make the output sensitive to the errors, and diverges.
  error-based: {rule: error_based, loss: cross_entropy, train_steps: 4, step_size: 0.001}
  backpropagation: {rule: backpropagation, loss: cross_entropy}

analysis:
  significance: 0.05
  normality: 0.05
  order: [h1]
  hypotheses:
    h1:
      role: what error-based PC costs in accuracy
      measure: softmax_accuracy
      condition: error-based
      reference: backpropagation
      direction: less
      exploratory: true

solver: {check_images: 16, gradient_tolerance: 1.0e-3}
