# yaml-language-server: $schema=workflow/schemas/config.schema.json
# A study: simulate data, fit forests and compare importance measures. Every value below is the
# default. Change one here, or for one run with `--config rows=200 mtry=3` or `--configfile FILE`.
# A design or forest setting given as a list, such as `mtry: [1, 3, 8]`, is an axis of the grid.

# Outputs go to results/<name>/. Give each study that you want to keep its own name.
name: levels
# Replace the results of an audit, if that folder holds any.
overwrite: false
# Simulated data sets per cell. Four times as many halve the intervals; earlier seeds are reused.
seeds: 100

# --- What to compare

# How the forest sees a categorical variable: integer (its codes as numbers), factor (split into
# any two sets of levels, as in R), onehot (a 0/1 column per level). Also target and
# target_crossfit (the target's mean in each level).
encodings: [integer, factor, onehot]
# Biased by level count: gini, frequency. Centred on zero for noise: permutation,
# permutation_scaled, air, ufi, conditional (for correlated variables; slow), score (the audit's).
# Zero for noise, and equal for equal effects: share (of the variance explained).
# Other libraries': lightgbm_gain, lightgbm_split, lightgbm_shap, xgboost_gain, xgboost_shap,
# sklearn_shap, sklearn_permutation. Your own function: "mine:importance", for mine.py in this folder,
# or "mine.R:importance".
importances: [gini, permutation_scaled, ufi]
# Settings for those, by name, such as {lightgbm_gain: {num_leaves: [7, 31]}}.
methods: {}
# Significance tests to score for false alarms and power: adds, audit, refit, quick, pimp. Other
# libraries': dcrt, loco, cfi, knockoffs, glm. Your own: "mine:test" or "mine.R:test".
# Most refit a model many times, so start with few seeds. With tests, importances may be [].
tests: []
# The level at which they are scored. A change here fits nothing again.
alpha: 0.05
# Methods above, besides your own, whose estimates are scored against your design's truth.
estimators: []

# --- The data

# The designs, and their keys with defaults. When you change the design in this file, replace the
# four keys below it with the new design's own.
#   levels      noise factors, one for each level count
#   correlated  rows: 1000, copies: 5, agreement: 0.75
#   strobl2007  rows: 120, effect: 0
#   strobl2008  rows: 100, correlation: 0.9
#   li2019      rows: 1000, true_among: 10
#   friedman1, adler2022, blesch2023, chamma2023, degenhardt2019, toeplitz, masked_proxy, derived,
#   spatial, conditional: see docs/configuration.md
#   table       real predictors; start from the example named table
#   custom      your own variables and effects; start from the example named custom
#   "mine:draw" or "mine.R:draw"   your own function, whose arguments are then keys here
design: levels
# Gini importance is in counts, so it grows with the rows.
rows: 1000
# One variable for each level count in this range. A wider range shows more bias.
min_levels: 2
max_levels: 32
# binary (a fair coin) or regression (standard normal noise).
target: binary

# --- The forest. null means R randomForest's default.

# More trees steady each forest's values, but do not reduce bias.
trees: 100
# Columns drawn at each node, counting one-hot columns. null: the square root of their number, or
# a third of it for regression. Higher values let more variables compete for each split.
mtry: null
# A node with at most this many rows is not split. null: 1, or 5 for regression.
node_size: null
# The fewest rows a split may leave in a child. Raise it for shallower trees.
min_leaf: 1
# The most splits between the root and a leaf. null: no limit.
max_depth: null
# Draw each tree's rows with replacement (the bootstrap) or without (subsampling).
replace: true
# Rows drawn per tree, as a share of all rows. null: 1 with replacement, 0.632 without.
sample_fraction: null
# conditional permutes a variable within the cells of those related to it at this p-value. Lower
# it, or raise min_leaf, if the cells get too small for rows to move and its values are empty.
conditional_threshold: 0.05
# rfbias, or sklearn to confirm a result in scikit-learn (only gini, and not under factor).
engine: rfbias

# --- Scheduling. None of these changes a result.

# Threads per fit job. Jobs already run side by side, so raise it only for a few large forests.
threads: 1
# Seeds per job. null: as many as take about job_seconds.
block_size: null
# The work aimed at per job. null: 8, or 600 on a cluster, where jobs are slow to start.
job_seconds: null

# --- Figures. A change here only redraws.

plot:
  dpi: 150 # 300 for print
  format: png # svg or pdf for figures that scale
  font_size: 10 # in points; raise it for slides
  titles: true # false for a paper, whose caption says it
