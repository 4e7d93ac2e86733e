# The three predictions that were inconclusive in six-conditions, by the same rules, on fresh seeds. Each condition has
# at least six, and as many as `pcprobe power --pilot reports/published/six-conditions` asks for its checks.
extends: six-conditions
title: The predecessor paper's three open predictions, on fresh seeds
predictions: [P1, P3, P4]
seeds: [101, 102, 103, 104, 105, 106]
conditions:
  c3: {more_seeds: [107, 108, 109, 110, 111, 112, 113, 114, 115, 116, 117]}
  c4: null
  c5: {more_seeds: [107]}
