# CPU seconds of Boruta at its defaults, on one thread and after reading: Rscript boruta.R TABLE.csv
# The table's last column is the target; text columns are factors.
table <- read.csv(commandArgs(trailingOnly = TRUE)[1], stringsAsFactors = TRUE)
invisible(loadNamespace("ranger"))
set.seed(0)
cat(sum(system.time(Boruta::Boruta(table[-ncol(table)], table[[ncol(table)]], num.threads = 1, verbose = FALSE))[1:2]))
