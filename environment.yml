# conda env create -f environment.yml && conda activate rfbias   (from the top of the checkout)
name: rfbias
channels:
  - conda-forge
  - nodefaults
dependencies:
  # Snakemake needs immutables, which has no wheels for later releases.
  - python>=3.11,<3.14
  - pip
  # Snakemake is not on conda-forge. It comes with the libraries, which pyproject.toml lists.
  - pip:
      - -e .
