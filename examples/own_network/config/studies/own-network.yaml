# In examples/own_network: pcprobe run --cores 2 --config study=own-network
title: My own network, on handwritten digits
data: {source: digits, size: native}
network: {file: my_network.py, name: MyNetwork, options: {width: 64}}
training: {epochs: 5, batch_size: 32, learning_rate: 0.01}
evaluation: {images: 1200, registered_images: 1200}
seeds: [1, 2, 3]

conditions:
  discriminative:
    description: Each layer predicts the one above it.
    rule: discriminative
    train_steps: 8
    probe_steps: 30
    step_size: 0.2
  bidirectional:
    description: Each layer predicts both of its neighbours.
    rule: bidirectional
    alpha_gen: 0.01
    train_steps: 8
    probe_steps: 30
    step_size: 0.2
  generative:
    description: Each layer predicts the one below it, so there is no softmax.
    rule: generative
    train_steps: 8
    probe_steps: 30
    step_size: 0.05

analysis:
  significance: 0.05
  normality: 0.05
  order: [h1]
  hypotheses:
    h1: {role: primary, measure: delta, condition: bidirectional, reference: discriminative, direction: greater}
