extends: preregistration
title: A demonstration on handwritten digits
notice: A demonstration on handwritten digits, not the paper's study.
data: {source: digits}
# A narrow network and a high rate let the generator learn in 150 steps, which still leave errors to rank.
network: {channels: [8, 16], hidden: 128}
# A mirrored digit is not that digit.
training: {epochs: 5, batch_size: 20, learning_rate: 3.0e-3, pad: 4, flip: false}
evaluation: {images: 1200, registered_images: 1000}
calibration: {alphas: [1.0e-4, 1.0e-5], seeds: [1, 2]}
solver: {check_images: 2}
