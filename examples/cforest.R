# Rscript cforest.R SEED TREES MTRY < table.csv, whose first column is the target.
given <- as.integer(commandArgs(trailingOnly = TRUE))
rows <- read.csv(file("stdin"), stringsAsFactors = TRUE)
set.seed(given[1])
controls <- party::cforest_unbiased(ntree = given[2], mtry = given[3])
forest <- party::cforest(X0 ~ ., rows, controls = controls)
cat(format(party::varimp(forest), digits = 15), sep = "\n")
