# ranger's Altmann p-values at their defaults, on two cores: Rscript altmann.R TABLE.csv IMPORTANCE
library(ranger)
given <- commandArgs(trailingOnly = TRUE)
table <- read.csv(given[1], stringsAsFactors = TRUE)
forest <- ranger(target ~ ., table, importance = given[2], num.threads = 2)
invisible(importance_pvalues(forest, method = "altmann", formula = target ~ ., data = table, num.threads = 2))
