# The figures that "Cross-Entropy Is Load-Bearing" (Cacioli) reports, with the digits that it prints.
# They are only ever shown beside ours. docs/reports.md explains the keys and the rules.

seeds: 10

groups:
  - title: Calibration
    section: "3.1"
    seeds: 5
    figures:
      - {label: Accuracy at α = 0.001, value: "77.9% to 78.1%", of: sweep/0.001/softmax_accuracy}
      - {label: Accuracy at α = 0.0001, value: "77.9% to 78.1%", of: sweep/0.0001/softmax_accuracy}
      - {label: Accuracy at α = 1e-05, value: "77.9% to 78.1%", of: sweep/1e-05/softmax_accuracy}
      - {label: Accuracy at α = 1e-06, value: "77.9% to 78.1%", of: sweep/1e-06/softmax_accuracy}
      - {label: Energy margin at α = 0.001, value: "1.5e-4", of: sweep/0.001/energy_margin}
      - {label: Energy margin at α = 0.0001, value: "1.5e-4", of: sweep/0.0001/energy_margin}
      - {label: Energy margin at α = 1e-05, value: "1.5e-4", of: sweep/1e-05/energy_margin}
      - {label: Energy margin at α = 1e-06, value: "1.5e-4", of: sweep/1e-06/energy_margin}
      - {label: Selected α, value: "1e-5", of: selection/alpha_gen, rule: same}

  - title: Table 1
    section: "3.2"
    figures:
      - {label: stdpc-ce softmax accuracy, value: "78.5%", of: summary/stdpc-ce/softmax_accuracy, limit: 0.015}
      - {label: stdpc-ce probe accuracy, value: "69.2%", of: summary/stdpc-ce/probe_accuracy, limit: 0.015}
      - {label: stdpc-ce softmax AUROC₂, value: "0.842", of: summary/stdpc-ce/softmax_auroc2, limit: 0.015}
      - {label: stdpc-ce probe AUROC₂, value: "0.760", of: summary/stdpc-ce/probe_auroc2, limit: 0.015}
      - {label: stdpc-ce Δ, value: "-0.082", of: summary/stdpc-ce/delta}
      - {label: stdpc-mse softmax accuracy, value: "79.0%", of: summary/stdpc-mse/softmax_accuracy, limit: 0.015}
      - {label: stdpc-mse probe accuracy, value: "71.1%", of: summary/stdpc-mse/probe_accuracy, limit: 0.015}
      - {label: stdpc-mse softmax AUROC₂, value: "0.836", of: summary/stdpc-mse/softmax_auroc2, limit: 0.015}
      - {label: stdpc-mse probe AUROC₂, value: "0.799", of: summary/stdpc-mse/probe_auroc2, limit: 0.015}
      - {label: stdpc-mse Δ, value: "-0.037", of: summary/stdpc-mse/delta}
      - {label: bpc softmax accuracy, value: "77.4%", of: summary/bpc/softmax_accuracy, limit: 0.015}
      - {label: bpc probe accuracy, value: "77.6%", of: summary/bpc/probe_accuracy, limit: 0.015}
      - {label: bpc softmax AUROC₂, value: "0.824", of: summary/bpc/softmax_auroc2, limit: 0.015}
      - {label: bpc probe AUROC₂, value: "0.832", of: summary/bpc/probe_auroc2, limit: 0.015}
      - {label: bpc Δ, value: "+0.008", of: summary/bpc/delta}

  - title: H3
    section: "3.3"
    figures:
      - {label: Verdict, value: "not confirmed", of: h3/verdict, rule: same}
      - {label: Movement ratio, value: "1.6", of: h3/per_seed, section: "7"}
      - {label: Smallest ratio, value: "1.53", of: h3/per_seed, rule: min}
      - {label: Largest ratio, value: "1.67", of: h3/per_seed, rule: max}

  - title: H2
    section: "3.4"
    figures:
      - {label: Verdict, value: "confirmed", of: h2/verdict, rule: same}
      - {label: Mean, value: "-0.082", of: h2/per_seed}
      - {label: SD, value: "0.016", of: h2/sd, rule: shown}
      - {label: 95% interval from, value: "-0.094", of: h2/ci95/0, rule: shown}
      - {label: 95% interval to, value: "-0.070", of: h2/ci95/1, rule: shown}
      - {label: t, value: "-16.0", of: h2/t, rule: shown}
      - {label: p of the t-test, value: "< 1e-6", of: h2/t_test/p, rule: shown}
      - {label: d, value: "-5.06", of: h2/effect_size, rule: shown}
      - {label: Shapiro–Wilk W, value: "0.97", of: h2/shapiro_wilk/w, rule: shown}
      - {label: Shapiro–Wilk p, value: "0.90", of: h2/shapiro_wilk/p, rule: shown}
      - {label: Wilcoxon W, value: "0", of: h2/wilcoxon/w_plus, rule: shown}
      - {label: Wilcoxon p, value: "0.001", of: h2/wilcoxon/p, rule: shown}
      - {label: Seeds that are negative, value: "10 of 10", of: h2/per_seed, rule: negative}

  - title: H1
    section: "3.5"
    figures:
      - {label: Verdict, value: "confirmed", of: h1/verdict, rule: same}
      - {label: Mean, value: "+0.090", of: h1/per_seed}
      - {label: SD, value: "0.015", of: h1/sd, rule: shown}
      - {label: 95% interval from, value: "0.079", of: h1/ci95/0, rule: shown}
      - {label: 95% interval to, value: "0.100", of: h1/ci95/1, rule: shown}
      - {label: t, value: "19.2", of: h1/t, rule: shown}
      - {label: p of the t-test, value: "< 1e-7", of: h1/t_test/p, rule: shown}
      - {label: d_z, value: "6.07", of: h1/effect_size, rule: shown}
      - {label: Shapiro–Wilk W, value: "0.96", of: h1/shapiro_wilk/w, rule: shown}
      - {label: Shapiro–Wilk p, value: "0.83", of: h1/shapiro_wilk/p, rule: shown}
      - {label: Wilcoxon W, value: "55", of: h1/wilcoxon/w_plus, rule: shown}
      - {label: Wilcoxon p, value: "0.001", of: h1/wilcoxon/p, rule: shown}
      - {label: Seeds that are positive, value: "10 of 10", of: h1/per_seed, rule: positive}

  - title: H1 supplement
    section: "3.5"
    figures:
      - {label: Verdict, value: "confirmed", of: h1/supplementary/verdict, rule: same}
      - {label: Mean, value: "+0.008", of: h1/supplementary/per_seed}
      - {label: SD, value: "0.004", of: h1/supplementary/sd, rule: shown}
      - {label: 95% interval from, value: "0.005", of: h1/supplementary/ci95/0, rule: shown}
      - {label: 95% interval to, value: "0.010", of: h1/supplementary/ci95/1, rule: shown}
      - {label: t, value: "7.15", of: h1/supplementary/t, rule: shown}
      - {label: p of the t-test, value: "0.000027", of: h1/supplementary/t_test/p, rule: shown}
      - {label: d, value: "2.26", of: h1/supplementary/effect_size, rule: shown}
      - {label: Seeds that are positive, value: "10 of 10", of: h1/supplementary/per_seed, rule: positive}

  - title: Validity of the baseline
    section: "3.6"
    figures:
      - {label: Check, value: "passed", of: h1/gates/baseline/passed, rule: same}
      - label: bpc probe accuracy − softmax accuracy
        value: "0.15%"
        of: summary/bpc/probe_accuracy
        minus: summary/bpc/softmax_accuracy
      - label: "Softmax AUROC₂, stdpc-ce − bpc"
        value: "0.018"
        of: summary/stdpc-ce/softmax_auroc2
        minus: summary/bpc/softmax_auroc2

  - title: H4
    section: "3.7"
    figures:
      - {label: Mean, value: "+0.045", of: h4/per_seed}
      - {label: SD, value: "0.020", of: h4/sd, rule: shown}
      - {label: t, value: "7.09", of: h4/t, rule: shown}
      - {label: p of the t-test, value: "0.000029", of: h4/t_test/p, rule: shown}
      - {label: d_z, value: "2.24", of: h4/effect_size, rule: shown}
      - {label: Seeds that are positive, value: "10 of 10", of: h4/per_seed, rule: positive}
      - {label: SD of Δ in stdpc-mse, value: "0.014", of: summary/stdpc-mse/delta, rule: sd}
      - label: Share of the gap that MSE removes
        value: "54%"
        of: summary/stdpc-ce/delta
        minus: summary/stdpc-mse/delta
        over: summary/stdpc-ce/delta

  # Its third column repeats table 1.
  - title: Table 2
    section: "4.1"
    figures:
      - {label: stdpc-ce logit norm, value: "11.52", of: summary/stdpc-ce/logit_norm}
      - {label: stdpc-ce logit margin, value: "2.69", of: summary/stdpc-ce/logit_margin}
      - {label: stdpc-mse logit norm, value: "0.78", of: summary/stdpc-mse/logit_norm}
      - {label: stdpc-mse logit margin, value: "0.49", of: summary/stdpc-mse/logit_margin}
      - {label: bpc logit norm, value: "0.78", of: summary/bpc/logit_norm}
      - {label: bpc logit margin, value: "0.45", of: summary/bpc/logit_margin}
      - label: "Logit norm, stdpc-ce / stdpc-mse"
        value: "15"
        of: summary/stdpc-ce/logit_norm
        over: summary/stdpc-mse/logit_norm

  - title: Table 3 (post hoc)
    section: "4.4"
    figures:
      - {label: Matched temperature, value: "15", of: temperature/matched/temperature}
      - {label: Softmax AUROC₂, value: "0.841", of: temperature/original/softmax_auroc2}
      - {label: Softmax AUROC₂ rescaled, value: "0.789", of: temperature/matched/softmax_auroc2}
      - {label: Probe AUROC₂, value: "0.761", of: temperature/original/probe_auroc2}
      - {label: Δ, value: "-0.080", of: temperature/original/delta}
      - {label: Δ rescaled, value: "-0.027", of: temperature/matched/delta}
      - {label: Gap removed, value: "0.053", of: temperature/matched/delta, minus: temperature/original/delta}
      - label: Share removed
        value: "66%"
        of: temperature/original/delta
        minus: temperature/matched/delta
        over: temperature/original/delta

  - title: Table 4 (post hoc)
    section: "4.4"
    figures:
      - {label: Softmax AUROC₂ at T = 1, value: "0.841", of: temperature/1/softmax_auroc2}
      - {label: Softmax AUROC₂ at T = 2, value: "0.830", of: temperature/2/softmax_auroc2}
      - {label: Softmax AUROC₂ at T = 5, value: "0.805", of: temperature/5/softmax_auroc2}
      - {label: Softmax AUROC₂ at T = 10, value: "0.793", of: temperature/10/softmax_auroc2}
      - {label: Softmax AUROC₂ at T = 15, value: "0.789", of: temperature/15/softmax_auroc2}
      - {label: Softmax AUROC₂ at T = 20, value: "0.786", of: temperature/20/softmax_auroc2}
      - {label: Softmax AUROC₂ at T = 30, value: "0.784", of: temperature/30/softmax_auroc2}
      - {label: Logit norm at T = 1, value: "11.52", of: temperature/1/logit_norm}
      - {label: Logit norm at T = 2, value: "5.76", of: temperature/2/logit_norm}
      - {label: Logit norm at T = 5, value: "2.30", of: temperature/5/logit_norm}
      - {label: Logit norm at T = 10, value: "1.15", of: temperature/10/logit_norm}
      - {label: Logit norm at T = 15, value: "0.77", of: temperature/15/logit_norm}
      - {label: Logit norm at T = 20, value: "0.58", of: temperature/20/logit_norm}
      - {label: Logit norm at T = 30, value: "0.38", of: temperature/30/logit_norm}

  - title: Energy split
    section: "5"
    figures:
      - {label: bpc generative energy, value: "0.000002", of: summary/bpc/generative_energy}
      - {label: bpc discriminative energy, value: "0.000255", of: summary/bpc/discriminative_energy}
      - label: Generative / discriminative
        value: "0.009"
        of: summary/bpc/generative_energy
        over: summary/bpc/discriminative_energy
