extends: preregistration
title: A short form of the study, on CIFAR-10
notice: A shortened run (three seeds, four epochs), not the paper's study.
seeds: [6, 7, 8]
training: {epochs: 4}
calibration: {alphas: [1.0e-3, 1.0e-5], seeds: [1]}
