# The paper's bPC takes means, so its latents barely move. `bpc-moving` sums each error over its units and
# ties z1 to the image, as Oliviers et al. do. It is slower to settle, hence the narrow network.
extends: preregistration
title: Does the probe gain when the latents move?
notice: An exploratory study with a narrow network and short training, not the paper's study.
network: {channels: [8, 16], hidden: 128}
training: {epochs: 2, batch_size: 64, learning_rate: 1.0e-3}
evaluation: {images: 1280, registered_images: 1280}
seeds: [6, 7, 8, 9, 10]
calibration: null
temperature: null

conditions:
  stdpc-mse: null
  bpc: {alpha_gen: 1.0e-5, movement_clamp: label}
  bpc-moving:
    description: Bidirectional PC with summed errors and its first layer tied to the image, so that its latents move.
    # At 1e-5 the convolutional layers still stay put. This is the first of 1e-5, 0.03 and 0.3 that moved a
    # layer ten times as far as stdpc-ce's, in short trials on seed 1 that did not look at Δ.
    alpha_gen: 0.3
    alpha_disc: 1
    reduction: sum
    tie_image: true
    reconstruct_image: true
    readout: none
    scaling: symmetric
    train_steps: 16
    probe_steps: 50
    step_size: 0.05
    momentum: 0.5
    movement_clamp: label

analysis:
  hypotheses:
    h3: {condition: bpc-moving, exploratory: true}
    h2: {role: the gap when latents move, condition: bpc-moving, direction: greater, exploratory: true}
    h1:
      role: against the paper's bPC
      condition: bpc-moving
      reference: bpc
      exploratory: true
      gates: null
      supplementary: {condition: bpc}
    h4: {role: against standard PC, condition: bpc-moving}
