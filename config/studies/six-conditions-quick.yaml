extends: six-conditions
title: The six conditions, on handwritten digits
notice: A short form on handwritten digits, not the paper's study.
data: {source: digits}
network: {channels: [8, 16], hidden: 128}
training: {epochs: 3, batch_size: 30, learning_rate: 3.0e-3, flip: false}
evaluation: {images: 256}
conditions:
  c1: {read_epochs: [1, 2]}
  c3: {epochs: 2, decoder: {epochs: 1}}
  c4: {read_epochs: [1, 2]}
  c5: {epochs: 2, train_steps: 12, probe_steps: 12}
  c6: {epochs: 2, train_steps: 12, probe_steps: 12}
rules: {reference_epoch: 2}
solver: {check_images: 2}
