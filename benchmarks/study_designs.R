# R's answers for study_designs.py. Each table, and its p-values, are written to the given folder.
suppressMessages({
  library(survey)
  library(survival)
})
folder <- commandArgs(trailingOnly = TRUE)[1]

# Wald tests of each term given the others.
save <- function(name, table, fit, ...) {
  terms <- grep("strata", attr(terms(fit), "term.labels"), value = TRUE, invert = TRUE)
  p_value <- sapply(terms, function(term) regTermTest(fit, term, ...)$p[1])
  write.csv(table, file.path(folder, paste0(name, ".csv")), row.names = FALSE)
  write.csv(data.frame(p_value), file.path(folder, paste0(name, "_r.csv")))
}

data(nhanes)
nhanes$race <- factor(nhanes$race, labels = c("hispanic", "white", "black", "other"))
design <- svydesign(~SDMVPSU, strata = ~SDMVSTRA, weights = ~WTMEC2YR, nest = TRUE, data = nhanes)
save("nhanes", nhanes, svyglm(HI_CHOL ~ race + agecat + RIAGENDR, design, family = quasibinomial))

data(api)
schools <- apistrat[c("api00", "ell", "meals", "mobility", "emer", "pw")]
design <- svydesign(~1, weights = ~pw, data = schools)
save("apistrat", schools, svyglm(api00 ~ ell + meals + mobility + emer, design))

insurance <- MASS::Insurance
insurance$District <- factor(insurance$District, labels = letters[1:4])
fit <- glm(Claims ~ District + Group + Age + offset(log(Holders)), poisson, insurance)
save("Insurance", insurance, fit, df = Inf)

fit <- coxph(Surv(start, stop, event) ~ age + year + surgery + transplant, heart, cluster = id)
save("heart", heart, fit, df = Inf)

mgus <- na.omit(mgus2[c("ptime", "pstat", "death", "age", "sex", "dxyr", "hgb", "creat", "mspike")])
mgus$ending <- with(mgus, ifelse(pstat == 1, "progression", ifelse(death == 1, "death", "censored")))
fit <- coxph(Surv(ptime, pstat) ~ age + sex + dxyr + hgb + creat + mspike, mgus)
save("mgus2", mgus[-(2:3)], fit, df = Inf)

sets <- infert[c("case", "spontaneous", "induced", "stratum")]
save("infert", sets, clogit(case ~ spontaneous + induced + strata(stratum), sets), df = Inf)
