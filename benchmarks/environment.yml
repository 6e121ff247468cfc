# The R peers that the benchmarks time, and that tests/fixtures/make_r_answers.R asks.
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
