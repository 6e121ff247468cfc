# A method of one's own: the remedy of Strobl et al. (2007), a conditional-inference forest, in
# cforest.R. It needs R's party on the path: conda install -c conda-forge r-party
name: cforest
design: strobl2007
effect: 0.1
seeds: 200
trees: 500
encodings: [factor]
importances: ["examples/cforest.R:importance", permutation_scaled, score]
methods:
  "examples/cforest.R:importance": {trees: 500, mtry: 2, seconds_per_fit: 1}
