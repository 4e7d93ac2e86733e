# The figures that "K-Way Energy Probes for Metacognition Reduce to Softmax in Discriminative Predictive Coding
# Networks" (Cacioli) reports, with the digits that it prints. They are only ever shown beside ours.
# docs/reports.md explains the keys and the rules.

seeds: 1

groups:
  - title: C1
    section: "4.2"
    figures:
      - {label: "Epoch 5 probe accuracy", value: "37.42%", of: c1 epoch 5/probe_accuracy, limit: 0.015}
      - {label: "Epoch 5 softmax accuracy", value: "69.77%", of: c1 epoch 5/softmax_accuracy, limit: 0.015}
      - {label: "Epoch 5 probe AUROC₂", value: "0.6470", of: c1 epoch 5/probe_auroc2, limit: 0.015}
      - {label: "Epoch 5 softmax AUROC₂", value: "0.8020", of: c1 epoch 5/softmax_auroc2, limit: 0.015}
      - {label: "Epoch 10 probe accuracy", value: "60.78%", of: c1 epoch 10/probe_accuracy, limit: 0.015}
      - {label: "Epoch 10 softmax accuracy", value: "73.91%", of: c1 epoch 10/softmax_accuracy, limit: 0.015}
      - {label: "Epoch 10 probe AUROC₂", value: "0.7487", of: c1 epoch 10/probe_auroc2, limit: 0.015}
      - {label: "Epoch 10 softmax AUROC₂", value: "0.8150", of: c1 epoch 10/softmax_auroc2, limit: 0.015}
      - {label: "Epoch 15 probe accuracy", value: "65.47%", of: c1 epoch 15/probe_accuracy, limit: 0.015}
      - {label: "Epoch 15 softmax accuracy", value: "77.03%", of: c1 epoch 15/softmax_accuracy, limit: 0.015}
      - {label: "Epoch 15 probe AUROC₂", value: "0.7543", of: c1 epoch 15/probe_auroc2, limit: 0.015}
      - {label: "Epoch 15 softmax AUROC₂", value: "0.8319", of: c1 epoch 15/softmax_auroc2, limit: 0.015}
      - {label: "Epoch 20 probe accuracy", value: "67.27%", of: c1 epoch 20/probe_accuracy, limit: 0.015}
      - {label: "Epoch 20 softmax accuracy", value: "77.73%", of: c1 epoch 20/softmax_accuracy, limit: 0.015}
      - {label: "Epoch 20 probe AUROC₂", value: "0.7770", of: c1 epoch 20/probe_auroc2, limit: 0.015}
      - {label: "Epoch 20 softmax AUROC₂", value: "0.8513", of: c1 epoch 20/softmax_auroc2, limit: 0.015}
      - {label: "Epoch 25 probe accuracy", value: "69.92%", of: c1/probe_accuracy, limit: 0.015}
      - {label: "Epoch 25 softmax accuracy", value: "78.20%", of: c1/softmax_accuracy, limit: 0.015}
      - {label: "Epoch 25 probe AUROC₂", value: "0.7661", of: c1/probe_auroc2, limit: 0.015}
      - {label: "Epoch 25 softmax AUROC₂", value: "0.8712", of: c1/softmax_auroc2, limit: 0.015}
      - {label: "Epoch 10 generative loss with the output term", value: "2.345", of: losses/10/script_energy_loss}
      - {label: "Epoch 25 generative loss with the output term", value: "2.465", of: losses/25/script_energy_loss}

  - title: C2 on the trained network as the paper says
    section: "4.3"
    figures:
      - {label: "Least movement", value: "1.6e-4", of: trained/movement_least}
      - {label: "Most movement", value: "2.1e-3", of: trained/movement_most}
      - {label: "Least gradient", value: "1.3e-4", of: trained/gradient_least}
      - {label: "Most gradient", value: "1.7e-3", of: trained/gradient_most}
      - {label: "Least MSE", value: "4e-8", of: trained/squared_shift_least}
      - {label: "Most MSE", value: "9e-6", of: trained/squared_shift_most}
      - {label: "Decrease in energy with the output term", value: "0.08%", of: trained/script_energy_drop}

  - title: C2 on an untrained network as its script does
    section: "4.3"
    figures:
      - {label: "Least movement", value: "1.6e-4", of: untrained on noise/movement_least}
      - {label: "Most movement", value: "2.1e-3", of: untrained on noise/movement_most}
      - {label: "Least gradient", value: "1.3e-4", of: untrained on noise/gradient_least}
      - {label: "Most gradient", value: "1.7e-3", of: untrained on noise/gradient_most}
      - {label: "Least MSE", value: "4e-8", of: untrained on noise/squared_shift_least}
      - {label: "Most MSE", value: "9e-6", of: untrained on noise/squared_shift_most}
      - {label: "Decrease in energy with the output term", value: "0.08%", of: untrained on noise/script_energy_drop}
      - {label: "Energy before, over 8 images with the output term", value: "25.09", of: untrained on noise/script_energy_before}
      - {label: "Energy after, over 8 images with the output term", value: "25.07", of: untrained on noise/script_energy_after}

  - title: C3
    section: "4.4"
    figures:
      - {label: "Probe accuracy", value: "71.09%", of: c3/probe_accuracy, limit: 0.015}
      - {label: "Softmax accuracy", value: "71.17%", of: c3/softmax_accuracy, limit: 0.015}
      - {label: "Probe AUROC₂", value: "0.7674", of: c3/probe_auroc2, limit: 0.015}
      - {label: "Softmax AUROC₂", value: "0.7765", of: c3/softmax_auroc2, limit: 0.015}

  - title: C4
    section: "4.5"
    figures:
      - {label: "Epoch 5 accuracy", value: "71.17%", of: c4 epoch 5/softmax_accuracy, limit: 0.015}
      - {label: "Epoch 5 AUROC₂", value: "0.7765", of: c4 epoch 5/softmax_auroc2, limit: 0.015}
      - {label: "Epoch 5 C1 − C4", value: "+0.0255", of: c1 epoch 5/softmax_auroc2, minus: c4 epoch 5/softmax_auroc2}
      - {label: "Epoch 10 accuracy", value: "72.19%", of: c4 epoch 10/softmax_accuracy, limit: 0.015}
      - {label: "Epoch 10 AUROC₂", value: "0.8146", of: c4 epoch 10/softmax_auroc2, limit: 0.015}
      - {label: "Epoch 10 C1 − C4", value: "+0.0004", of: c1 epoch 10/softmax_auroc2, minus: c4 epoch 10/softmax_auroc2}
      - {label: "Epoch 15 accuracy", value: "76.64%", of: c4 epoch 15/softmax_accuracy, limit: 0.015}
      - {label: "Epoch 15 AUROC₂", value: "0.8442", of: c4 epoch 15/softmax_auroc2, limit: 0.015}
      - {label: "Epoch 15 C1 − C4", value: "-0.0123", of: c1 epoch 15/softmax_auroc2, minus: c4 epoch 15/softmax_auroc2}
      - {label: "Epoch 20 accuracy", value: "77.81%", of: c4 epoch 20/softmax_accuracy, limit: 0.015}
      - {label: "Epoch 20 AUROC₂", value: "0.8433", of: c4 epoch 20/softmax_auroc2, limit: 0.015}
      - {label: "Epoch 20 C1 − C4", value: "+0.0080", of: c1 epoch 20/softmax_auroc2, minus: c4 epoch 20/softmax_auroc2}
      - {label: "Epoch 25 accuracy", value: "77.73%", of: c4/softmax_accuracy, limit: 0.015}
      - {label: "Epoch 25 AUROC₂", value: "0.8534", of: c4/softmax_auroc2, limit: 0.015}
      - {label: "Epoch 25 C1 − C4", value: "+0.0178", of: c1/softmax_auroc2, minus: c4/softmax_auroc2}

  - title: C5
    section: "4.6"
    figures:
      - {label: "Softmax accuracy", value: "73.91%", of: c5/softmax_accuracy, limit: 0.015}
      - {label: "Softmax AUROC₂", value: "0.8290", of: c5/softmax_auroc2, limit: 0.015}
      - {label: "σ = 0 movement", value: "3.4e-3", of: c5/movement}
      - {label: "σ = 0 probe accuracy", value: "58.05%", of: c5/probe_accuracy, limit: 0.015}
      - {label: "σ = 0 probe AUROC₂", value: "0.7531", of: c5/probe_auroc2, limit: 0.015}
      - {label: "σ = 0 Δ", value: "-0.0759", of: c5/delta}
      - {label: "σ = 0.001 movement", value: "6.8e-3", of: c5 sigma 0.001/movement}
      - {label: "σ = 0.001 probe accuracy", value: "58.05%", of: c5 sigma 0.001/probe_accuracy, limit: 0.015}
      - {label: "σ = 0.001 probe AUROC₂", value: "0.7515", of: c5 sigma 0.001/probe_auroc2, limit: 0.015}
      - {label: "σ = 0.001 Δ", value: "-0.0775", of: c5 sigma 0.001/delta}
      - {label: "σ = 0.01 movement", value: "5.6e-2", of: c5 sigma 0.01/movement}
      - {label: "σ = 0.01 probe accuracy", value: "56.72%", of: c5 sigma 0.01/probe_accuracy, limit: 0.015}
      - {label: "σ = 0.01 probe AUROC₂", value: "0.7360", of: c5 sigma 0.01/probe_auroc2, limit: 0.015}
      - {label: "σ = 0.01 Δ", value: "-0.0930", of: c5 sigma 0.01/delta}
      - {label: "σ = 0.1 movement", value: "5.6e-1", of: c5 sigma 0.1/movement}
      - {label: "σ = 0.1 probe accuracy", value: "28.59%", of: c5 sigma 0.1/probe_accuracy, limit: 0.015}
      - {label: "σ = 0.1 probe AUROC₂", value: "0.5726", of: c5 sigma 0.1/probe_auroc2, limit: 0.015}
      - {label: "σ = 0.1 Δ", value: "-0.2564", of: c5 sigma 0.1/delta}
      - {label: "σ = 1 movement", value: "5.6e0", of: c5 sigma 1/movement}
      - {label: "σ = 1 probe accuracy", value: "10.16%", of: c5 sigma 1/probe_accuracy, limit: 0.015}
      - {label: "σ = 1 probe AUROC₂", value: "0.5093", of: c5 sigma 1/probe_auroc2, limit: 0.015}
      - {label: "σ = 1 Δ", value: "-0.3197", of: c5 sigma 1/delta}
      - {label: "Probe AUROC₂ minus C1's at epoch 10", value: "+0.0044", of: c5/probe_auroc2, minus: c1 epoch 10/probe_auroc2}

  - title: C6
    section: "4.7"
    figures:
      - {label: "Softmax accuracy", value: "73.67%", of: c6/softmax_accuracy, limit: 0.015}
      - {label: "Softmax AUROC₂", value: "0.8310", of: c6/softmax_auroc2, limit: 0.015}
      - {label: "σ = 0 probe AUROC₂", value: "0.7537", of: c6/probe_auroc2, limit: 0.015}
      - {label: "σ = 0 C6 − C5", value: "+0.0006", of: c6/probe_auroc2, minus: c5/probe_auroc2}
      - {label: "σ = 0.01 probe AUROC₂", value: "0.7467", of: c6 sigma 0.01/probe_auroc2, limit: 0.015}
      - {label: "σ = 0.01 C6 − C5", value: "+0.0107", of: c6 sigma 0.01/probe_auroc2, minus: c5 sigma 0.01/probe_auroc2}

  - title: Summary
    section: "4.8"
    figures:
      - {label: "C1 Δ", value: "-0.105", of: c1/delta}
      - {label: "C3 Δ", value: "-0.009", of: c3/delta}
      - {label: "C6 σ = 0 Δ", value: "-0.077", of: c6/delta}
      - {label: "C6 σ = 0.01 Δ", value: "-0.084", of: c6 sigma 0.01/delta}
