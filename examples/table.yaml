# Real predictors, from any file that the audit reads, under effects that you declare. Without
# `effects`, the table's own target is shuffled and every column is noise.
name: table
design: table
file: examples/patients.csv
target: readmitted
effects: {hba1c: 0.6, lives_alone: [0.5, 1]}
encodings: [factor]
importances: [gini, permutation, ufi, score]
