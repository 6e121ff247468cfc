"""A methods paragraph for a paper, with its references."""

from rfbias.audits.report.answer import rows_used
from rfbias.audits.result import Audit
from rfbias.audits.stages import most_refits
from rfbias.inference.catalogue import TESTS
from rfbias.inference.residual.families import FAMILIES
from rfbias.inference.sizes import most_tested_rows
from rfbias.phrases import counted
from rfbias.presentation.wording import percent

REFERENCES = {
    "Altmann et al. 2010": "Altmann A, Toloşi L, Sander O, Lengauer T (2010). Permutation "
    "importance: a corrected feature importance measure. Bioinformatics 26:1340-1347.",
    "Belloni et al. 2014": "Belloni A, Chernozhukov V, Hansen C (2014). Inference on treatment "
    "effects after selection among high-dimensional controls. Rev Econ Stud 81:608-650.",
    "Benjamini and Hochberg 1995": "Benjamini Y, Hochberg Y (1995). Controlling the false "
    "discovery rate: a practical and powerful approach to multiple testing. J R Stat Soc B "
    "57:289-300.",
    "Besag and Clifford": "Besag J, Clifford P (1991). Sequential Monte Carlo p-values. "
    "Biometrika 78:301-304.",
    "Breiman 2001": "Breiman L (2001). Random forests. Mach Learn 45:5-32.",
    "Cox 1972": "Cox DR (1972). Regression models and life-tables. J R Stat Soc B 34:187-220.",
    "Efron 1977": "Efron B (1977). The efficiency of Cox's likelihood function for censored data. "
    "J Am Stat Assoc 72:557-565.",
    "Friedman 2002": "Friedman JH (2002). Stochastic gradient boosting. Comput Stat Data Anal "
    "38:367-378.",
    "Henderson 1975": "Henderson CR (1975). Best linear unbiased estimation and prediction under "
    "a selection model. Biometrics 31:423-447.",
    "Liaw and Wiener 2002": "Liaw A, Wiener M (2002). Classification and regression by "
    "randomForest. R News 2(3):18-22.",
    "Liu and Xie 2020": "Liu Y, Xie J (2020). Cauchy combination test: a powerful test with "
    "analytic p-value calculation under arbitrary dependency structures. J Am Stat Assoc "
    "115:393-402.",
    "Shah and Peters 2020": "Shah RD, Peters J (2020). The hardness of conditional independence "
    "testing and the generalised covariance measure. Ann Stat 48:1514-1538.",
    "Zhou and Hooker 2021": "Zhou Z, Hooker G (2021). Unbiased measurement of feature importance "
    "in tree-based methods. ACM Trans Knowl Discov Data 15(2):26.",
}


def paragraph(audit: Audit, versions: dict[str, str]) -> str:
    table, options, data = audit.table, audit.options, audit.table.dataset
    gaps = sum(bool(column.missing) for column in table.columns if not column.left_out)
    trees = options.trees_for(data.rows)
    sentences = [
        f"We analysed {data.rows:,} rows and {counted(len(data.names), 'predictor')} with rfbias "
        f"{versions['rfbias']} (Python {versions['python']}, Numba {versions['numba']}, NumPy "
        f"{versions['numpy']}), seed {options.seed}.",
        f"We left out {counted(table.rows_without_target, 'row')} with no outcome."
        * bool(table.rows_without_target),
        rows_used(audit),
        f"Missing values, in {counted(gaps, 'predictor')}, were not imputed: being missing counted "
        "as a value of its own." * bool(gaps),
        f"Gini importance came from a random forest (Breiman 2001) of {trees} trees, grown "
        "by the rules of randomForest (Liaw and Wiener 2002). The score sums, over a predictor's "
        "splits in shallow subsampled trees, the in-bag contrast times the out-of-bag one (after "
        "Zhou and Hooker 2021), standardised by forests grown on shuffled outcomes. Predictive "
        "skill was measured out of bag, after calibration on other folds.",
        f"Our own model's importance ({audit.model_measure}) was compared with that of the same "
        "predictor once shuffled." * audit.has_model,
        "Forests regressed on the times' log-rank scores. Tied times were handled by Efron's "
        "method (Efron 1977)." * (data.target.kind == "times"),
        "Each tree's sample was shared out among its rows in proportion to their weight, or "
        "exposure, and errors out of bag were weighted likewise."
        if data.target.is_weighted_by_design
        else "",
        *(_tests(audit) if options.refits != 0 else []),
        "Dependence among rows was modelled by random effects (Henderson 1975), whose variances "
        "were estimated from the residuals by restricted maximum likelihood. Tests were by "
        "generalised least squares, with the larger of a model-based and a sandwich variance, and "
        "forests drew whole groups or blocks."
        if data.has_structure
        else "",
        audit.dependence.message if audit.dependence else "",
    ]
    return " ".join(filter(None, sentences))


def references(text: str) -> list[str]:
    return [full for short, full in REFERENCES.items() if short in text]


def _tests(audit: Audit) -> list[str]:
    options, data = audit.options, audit.table.dataset
    is_sampled = data.rows > audit.tested_rows == most_tested_rows(len(data.names))
    was_searched = not (data.independent or data.has_structure)
    return [
        "Whether a predictor adds beyond the others was tested by the covariance of two residuals "
        f"(Shah and Peters 2020): those of a {FAMILIES[data.target.kind].model} with smooth "
        "effects and products of two, chosen forwards, and those of the predictor given that "
        "model's terms and the predictors it depends on (Belloni et al. 2014). Cross-fitted "
        "boosted trees (Friedman 2002) proposed a further direction to test. Where they fitted "
        "the predictor better than ridge regression, the covariance had to outlast them, "
        "extrapolated from half the rows and all rows to an endless sample. Sizes are the "
        "leverage-corrected fall in squared error.",
        TESTS[options.test].procedure.format(refits=most_refits(options, len(data.names))),
        f"Both questions were asked given {', '.join(data.adjusted)}." * bool(data.adjusted),
        "The rows tested were a stratified sample, each weighted by the inverse of "
        "its sampling fraction." * is_sampled,
        "Predictors that overlap or stand in for one another were also tested as sets. The false "
        f"discovery rate was held at {percent(options.fdr)} (Benjamini and Hochberg 1995).",
        "We found no sign of copied rows, repeated subjects, or serial or spatial dependence."
        * (was_searched and not audit.dependence),
    ]
