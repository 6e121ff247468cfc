# Tests of whether a variable adds beyond the others: ours, hidimstat's and a GLM's, on published
# designs, on columns that are derived from others, and on maps. It takes about 20 minutes on two
# cores, and needs: pip install hidimstat lightgbm statsmodels
name: conditional
design: conditional
case:
  - Blesch
  - Chamma linear
  - Chamma products
  - Strobl 2008
  - Toeplitz
  - masked proxy
  - obesity flag
  - tree of five leaves
  - diversity
  - sum of 50
  - rough field
  - binary field
seeds: 20
encodings: [factor]
importances: []
# Add your own as "mine:test" or "mine.R:test": only its cells are then computed.
tests: [adds, dcrt, loco, cfi, knockoffs, glm]
# A change here fits nothing again. Knockoffs need at least 1 / alpha discoveries to make any.
alpha: 0.05
# The libraries take seconds to load, so jobs are longer than usual.
job_seconds: 150
