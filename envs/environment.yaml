# conda env create --file envs/environment.yaml, from the root of the checkout.
# Snakemake is not on conda-forge, so conda provides Python and pip installs the pinned versions.
name: pcprobe
channels: [conda-forge, nodefaults]
dependencies:
  - python=3.11
  - pip
  - pip:
      - --constraint constraints.txt
      - --editable ..
