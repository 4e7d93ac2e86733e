extends: preregistration
title: A demonstration on handwritten digits
notice: A demonstration on handwritten digits, not the paper's study.
data: {source: digits}
# Two short epochs leave enough errors for AUROC₂ to rank. A mirrored digit is not that digit.
training: {epochs: 2, batch_size: 40, learning_rate: 1.0e-3, pad: 2, flip: false}
evaluation: {images: 800, registered_images: 600}
calibration: {alphas: [1.0e-4, 1.0e-5], seeds: [1, 2]}
solver: {check_images: 2}
