# The peers that the benchmarks time, and that tests/fixtures/make_r_answers.R asks.
# Put its bin folder last on the path, so that `python` stays the one with rfbias.
name: rfbias-peers
channels:
  - conda-forge
  - nodefaults
dependencies:
  - r-base
  - r-boruta
  - r-randomforest
  - r-ranger
  - r-survey
  - python=3.12 # the latest that pyfru is built for
  - pip
  - pip:
      - pandas
      - pyarrow
      - pyfru
      - scikit-learn-intelex
