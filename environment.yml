# conda env create -f environment.yml && conda activate rfbias   (from the top of the checkout)
name: rfbias
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.15
  # Snakemake needs immutables, which has no build for this Python and is compiled on install.
  - c-compiler
  - pip
  # Snakemake is not on conda-forge. It comes with the libraries, which pyproject.toml lists.
  - pip:
      - -e .
