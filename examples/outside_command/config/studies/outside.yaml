# In this example's folder: pcprobe register && pcprobe run --cores 2 && pcprobe audit
title: A NumPy network, run as an outside command
data: {source: digits, size: native}
evaluation: {images: 1200}
seeds: [1, 2, 3]

conditions:
  settled:
    description: The script's network, probed with 20 steps of settling.
    command: ["{python}", train.py, --seed, "{seed}", --data, "{data}", --output, "{output}"]
  brief:
    description: The same network, probed with one step of settling.
    command: ["{python}", train.py, --seed, "{seed}", --data, "{data}", --output, "{output}", --steps, "1"]

analysis:
  significance: 0.05
  normality: 0.05
  order: [h1]
  hypotheses:
    h1: {role: primary, measure: delta, condition: settled, reference: brief, direction: greater}
