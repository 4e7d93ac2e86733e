# Our own study of the papers' open questions; docs/moving-latents.md has its answers. The settings were chosen on
# validation images with the seed 901, for accuracy and movement alone.
title: When the latents move, does any predictive coding signal beat a cheap score?
data: {source: fashion-mnist, size: native, held_out_classes: [Coat, Sandal]}
test_sets:
  noisy: {corruption: noise, severity: 5}
  unseen: {source: held-out}
network: {kind: mlp, hidden: [128, 96, 96, 96], activation: gelu_tanh}
training:
  epochs: 6
  batch_size: 128
  learning_rate: 1.0e-3
  weight_decay: 1 # It keeps the activations small, and so their relative movement large.
  schedule: {warm_up: 0.05}
  validation_images: 2000
evaluation: {images: 2500, registered_images: 1500, readouts: all, rounded: true}
seeds: [1, 2, 3, 4, 5, 6, 7, 8, 9, 10]

conditions:
  pc:
    description: "Prospective configuration: discriminative PC with squared error, settled near its equilibrium."
    rule: discriminative
    train_steps: 30
    <<: &settling {probe_steps: 40, step_size: 0.07, momentum: 0.5}
  bpc:
    description: Bidirectional PC as Oliviers et al. define it, with summed errors and the image reconstructed.
    <<: *settling
    rule: bidirectional
    alpha_gen: 0.001
    train_steps: 20
    probe_steps: 30
    step_size: 0.1
  generative:
    description: Generative PC, which has no logits. It is exploratory.
    rule: generative
    train_steps: 12
    probe_steps: 30
    step_size: 0.03
    momentum: 0.5
    weight_decay: 0.1
  bp:
    description: "The control: an ordinary network, trained by backpropagation with cross-entropy, and probed as pc is."
    <<: *settling
    rule: backpropagation
    loss: cross_entropy
    weight_decay: 0.1

analysis:
  significance: 0.05
  normality: 0
  correction: holm
  robustness_readouts: [logit_margin]
  order: [h1, h2, h3, h4, h5, h6, h7, h8, h9, h10, h11, h12, h13, h14, h15, h16, h17, h18, h19,
          h20, h21, h22, h23, h24, h25, h26, h27, h28, h29, h30, h31, h32, h33, h34, h35, h36]
  hypotheses:
    h1: &movement {role: gate, condition: pc, measure: upper_movement, direction: greater, null_value: 0.04}
    h2: &cosine {role: gate, condition: pc, measure: gradient_cosine, direction: less, null_value: 0.98}
    h3: &accuracy
      {role: gate, condition: pc, reference: bp, measure: softmax_accuracy, direction: greater, null_value: -0.03}
    h4: {<<: *movement, condition: bpc}
    h5: {<<: *cosine, condition: bpc}
    h6: {<<: *accuracy, condition: bpc}

    # Question 1: does the probe beat, tie with or trail the best cheap score? It ties if the equivalence is confirmed. It
    # wins if the supplement is confirmed with a mean above zero, and both tests of the next hypothesis hold too: against
    # backpropagation's best score, and against a distance in the same features. Those two can only take a win away, so
    # they need no correction. The margin is the least that ten seeds allow, by `pcprobe power` at the pilot's SD of 0.013.
    h7:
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
    h8:
      <<:
        - &control {role: the controls that a win must pass, against: best_baseline, against_condition: bp,
                    direction: greater, exploratory: true}
        - *pc-clean
      supplementary: {<<: *pc-clean, against: mahalanobis_margin, direction: greater}
    h9:
      <<: &pc-noisy {condition: pc, measure: auroc2, readout: probe, predictions: softmax, test_set: noisy}
      role: question 1, pc on noisy images
      against: best_baseline
      direction: equivalent
      margin: 0.025
      gates: *pc-gates
      supplementary: {<<: *pc-noisy, against: best_baseline, direction: two-sided}
    h10:
      <<: [*control, *pc-noisy]
      supplementary: {<<: *pc-noisy, against: mahalanobis_margin, direction: greater}
    h11:
      <<: &pc-unseen {condition: pc, measure: unfamiliar_auroc, readout: probe, predictions: softmax, test_set: unseen}
      role: question 1, pc on unseen images
      against: best_baseline
      direction: equivalent
      margin: 0.025
      gates: *pc-gates
      supplementary: {<<: *pc-unseen, against: best_baseline, direction: two-sided}
    h12:
      <<: [*control, *pc-unseen]
      supplementary: {<<: *pc-unseen, against: mahalanobis, direction: greater}
    h13:
      <<: &bpc-clean {condition: bpc, measure: auroc2, readout: probe, predictions: softmax}
      role: question 1, bpc on clean images
      against: best_baseline
      direction: equivalent
      margin: 0.025
      gates: &bpc-gates
        h4: The latents of bpc hardly move.
        h5: Training bpc is no more than backpropagation.
        h6: The accuracy of bpc is not competitive.
      supplementary: {<<: *bpc-clean, against: best_baseline, direction: two-sided}
    h14:
      <<: [*control, *bpc-clean]
      supplementary: {<<: *bpc-clean, against: mahalanobis_margin, direction: greater}
    h15:
      <<: &bpc-noisy {condition: bpc, measure: auroc2, readout: probe, predictions: softmax, test_set: noisy}
      role: question 1, bpc on noisy images
      against: best_baseline
      direction: equivalent
      margin: 0.025
      gates: *bpc-gates
      supplementary: {<<: *bpc-noisy, against: best_baseline, direction: two-sided}
    h16:
      <<: [*control, *bpc-noisy]
      supplementary: {<<: *bpc-noisy, against: mahalanobis_margin, direction: greater}
    h17:
      <<: &bpc-unseen {condition: bpc, measure: unfamiliar_auroc, readout: probe, predictions: softmax, test_set: unseen}
      role: question 1, bpc on unseen images
      against: best_baseline
      direction: equivalent
      margin: 0.025
      gates: *bpc-gates
      supplementary: {<<: *bpc-unseen, against: best_baseline, direction: two-sided}
    h18:
      <<: [*control, *bpc-unseen]
      supplementary: {<<: *bpc-unseen, against: mahalanobis, direction: greater}
    h19: &generative
      {role: "question 1, generative PC", condition: generative, measure: auroc2, readout: probe, predictions: own,
       against: best_baseline, against_condition: bp, direction: two-sided, exploratory: true}
    h20: {<<: *generative, test_set: noisy}
    h21: {<<: *generative, test_set: unseen, measure: unfamiliar_auroc}
    h22:
      <<: &lowest {<<: *bpc-unseen, readout: lowest_energy, direction: greater}
      role: question 1, by the lowest energy
      against: best_baseline
      gates: *bpc-gates
    h23:
      <<: [*control, *lowest]
      supplementary: {<<: *lowest, against: mahalanobis}

    # Question 2: is the settled probe equivalent to its linearisation?
    h24:
      <<: &linearised {<<: *pc-clean, against: linearised, direction: equivalent, margin: 0.005}
      role: question 2
      gates: *pc-gates
      supplementary: {<<: *linearised, test_set: noisy}

    # Question 3: does a readout of the path add to the logit margin? The last three are its controls.
    h25: &adds
      {role: question 3, condition: pc, measure: auroc2, readout: decay_rate, adds_to: logit_margin, direction: greater}
    h26: {<<: *adds, readout: autocorrelation}
    h27: {<<: *adds, readout: energy_variance}
    h28: {<<: *adds, condition: bpc}
    h29: {<<: *adds, condition: bpc, readout: autocorrelation}
    h30: {<<: *adds, condition: bpc, readout: energy_variance}
    h31: {<<: *adds, condition: bpc, readout: unclamped}
    h32: {<<: *adds, condition: bpc, readout: unclamped_bottom}
    h33: {<<: *adds, condition: bpc, readout: unclamped_top}
    h34: &adds-control {<<: *adds, role: a control for question 3, readout: nearest_neighbours, exploratory: true}
    h35: {<<: *adds-control, condition: bpc}
    h36: {<<: *adds-control, condition: bp, readout: decay_rate}

solver: {check_images: 128}
