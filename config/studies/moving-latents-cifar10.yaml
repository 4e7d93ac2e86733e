# moving-latents in a convolutional network, and the contrastive generator in the papers' own network, at half its width
# and a fifth of its epochs. docs/moving-latents.md has the answers. The settings were chosen on validation images with
# the seed 901, for accuracy and movement alone.
title: Moving latents and a contrastive generator, on CIFAR-10
data: {source: cifar10, held_out_classes: [deer, truck]}
test_sets:
  noisy: {corruption: noise, severity: 2}
  unseen: {source: held-out}
network: {kind: vgg, channels: [16, 32], dense: [128, 128], activation: gelu_tanh}
training:
  epochs: 3
  batch_size: 128
  flip: true
  learning_rate: 1.0e-3
  weight_decay: 0.1
  schedule: {warm_up: 0.05}
  validation_images: 2000
evaluation: {images: 2000, registered_images: 1500, rounded: true}
seeds: [1, 2, 3, 4, 5]

conditions:
  pc:
    description: "Prospective configuration: discriminative PC with squared error."
    rule: discriminative
    train_steps: 8
    probe_steps: 30
    step_size: 0.04
    momentum: 0.5
  bp:
    description: "The control: backpropagation with squared error, which was more accurate than with cross-entropy."
    rule: backpropagation
  stdpc-ce: &papers
    description: The papers' standard PC, trained with cross-entropy on its output.
    network: {channels: [16, 32], hidden: 128}
    scaling: standardised
    epochs: 5
    weight_decay: 1.0e-4
    train_steps: 13
    step_size: 0.05
    momentum: 0.5
  contrastive:
    <<: *papers
    description: The same, with its generator also trained to give the true class the lowest energy.
    contrastive: 10

analysis:
  significance: 0.05
  normality: 0
  correction: holm
  robustness_readouts: [logit_margin]
  order: [h1, h2, h3, h4, h5, h6, h7, h8, h9, h10, h11, h12, h13, h14, h15, h16, h17]
  hypotheses:
    h1: &movement {role: gate, condition: pc, measure: upper_movement, direction: greater, null_value: 0.04}
    h2: &cosine {role: gate, condition: pc, measure: gradient_cosine, direction: less, null_value: 0.98}
    h3: &accuracy
      {role: gate, condition: pc, reference: bp, measure: softmax_accuracy, direction: greater, null_value: -0.03}

    # Question 1: does the probe beat, tie with or trail the best cheap score? It ties if the equivalence is confirmed. It
    # wins if the supplement is confirmed with a mean above zero, and both tests of the next hypothesis hold too: against
    # backpropagation's best score, and against a distance in the same features. Those two can only take a win away, so
    # they need no correction. The margin is the least that five seeds allow, by `pcprobe power` at an SD of 0.007.
    h4:
      <<: &pc-clean {condition: pc, measure: auroc2, readout: probe, predictions: softmax}
      role: question 1, pc on clean images
      against: best_baseline
      direction: equivalent
      margin: 0.025
      gates: &pc-gates
        h1: The latents of pc hardly move.
        h2: Training pc is no more than backpropagation.
        h3: The accuracy of pc is not competitive.
      supplementary: {<<: *pc-clean, against: best_baseline, direction: two-sided}
    h5:
      <<:
        - &control {role: the controls that a win must pass, against: best_baseline, against_condition: bp,
                    direction: greater, exploratory: true}
        - *pc-clean
      supplementary: {<<: *pc-clean, against: mahalanobis_margin, direction: greater}
    h6:
      <<: &pc-noisy {condition: pc, measure: auroc2, readout: probe, predictions: softmax, test_set: noisy}
      role: question 1, pc on noisy images
      against: best_baseline
      direction: equivalent
      margin: 0.025
      gates: *pc-gates
      supplementary: {<<: *pc-noisy, against: best_baseline, direction: two-sided}
    h7:
      <<: [*control, *pc-noisy]
      supplementary: {<<: *pc-noisy, against: mahalanobis_margin, direction: greater}
    h8:
      <<: &pc-unseen {condition: pc, measure: unfamiliar_auroc, readout: probe, predictions: softmax, test_set: unseen}
      role: question 1, pc on unseen images
      against: best_baseline
      direction: equivalent
      margin: 0.025
      gates: *pc-gates
      supplementary: {<<: *pc-unseen, against: best_baseline, direction: two-sided}
    h9:
      <<: [*control, *pc-unseen]
      supplementary: {<<: *pc-unseen, against: mahalanobis, direction: greater}

    # Question 2: is the settled probe equivalent to its linearisation?
    h10: {<<: *pc-clean, role: question 2, against: linearised, direction: equivalent, margin: 0.01, gates: *pc-gates}

    # Question 3: does a readout of the path add to the logit margin? The last is its control.
    h11: &adds
      {role: question 3, condition: pc, measure: auroc2, readout: decay_rate, adds_to: logit_margin, direction: greater}
    h12: {<<: *adds, readout: autocorrelation}
    h13: {<<: *adds, role: a control for question 3, readout: nearest_neighbours, exploratory: true}

    # Question 4: does a contrastive generator close the gap, and at what cost in accuracy?
    h14: {role: gate, condition: stdpc-ce, measure: delta, direction: less}
    h15:
      role: question 4, the gap
      condition: contrastive
      reference: stdpc-ce
      measure: delta
      direction: greater
      gates: {h14: This smaller network has no gap to close.}
      supplementary: {condition: contrastive, measure: delta, direction: two-sided}
    h16:
      <<: &cost {condition: contrastive, reference: stdpc-ce}
      role: question 4, the cost
      measure: softmax_accuracy
      direction: greater
      null_value: -0.01
      supplementary: {<<: *cost, measure: probe_accuracy, direction: two-sided}
    h17:
      <<: [*control, &contrastive {condition: contrastive, measure: auroc2, readout: probe, predictions: own}]
      supplementary: {<<: *contrastive, against: mahalanobis_margin, direction: greater}

solver: {check_images: 32}
