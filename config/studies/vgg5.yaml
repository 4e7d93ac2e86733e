# VGG5 on CIFAR-10, with the network and the pc-se settings of PCX's repository at v0.6.1. The number of epochs
# and the augmentation are ours. A run takes hours on a CPU; `pcprobe estimate --study vgg5` says how many.
title: Predictive coding in VGG5, on CIFAR-10
data: {source: cifar10}
network: {kind: vgg, channels: [128, 256, 512, 512], activation: gelu_tanh}
training:
  epochs: 50
  batch_size: 128
  drop_last: true
  learning_rate: 2.658e-4
  weight_decay: 6.656e-3
  pad: 4
  flip: true
  schedule: {warm_up: 0.1, peak: 1.1, final: 0.1}
  validation_images: 2000
evaluation: {images: 10000, registered_images: 1000}
seeds: [1, 2, 3]

conditions:
  pc-se:
    description: "Discriminative PC: each layer predicts the next, with squared error on the output."
    rule: discriminative
    scaling: own
    train_steps: 7
    step_size: 0.02349
    momentum: 0.3

analysis:
  significance: 0.05
  normality: 0.05
  order: [h1]
  hypotheses:
    h1: {role: the probe against softmax, measure: delta, condition: pc-se, direction: greater, exploratory: true}

solver: {check_images: 2, gradient_tolerance: 1.0e-3}
