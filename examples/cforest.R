# Permutation importance in a conditional-inference forest, from the package party.
importance <- function(X, y, trees = 500, mtry = 2) {
  controls <- party::cforest_unbiased(ntree = trees, mtry = mtry)
  party::varimp(party::cforest(y ~ ., cbind(X, y), controls = controls))
}
