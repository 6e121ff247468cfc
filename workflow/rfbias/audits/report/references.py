"""The papers that the methods paragraph may cite. R News has no DOIs."""

REFERENCES = {
    "Altmann et al. 2010": "Altmann A, Toloşi L, Sander O, Lengauer T (2010). Permutation "
    "importance: a corrected feature importance measure. Bioinformatics 26:1340-1347. "
    "https://doi.org/10.1093/bioinformatics/btq134",
    "Belloni et al. 2014": "Belloni A, Chernozhukov V, Hansen C (2014). Inference on treatment "
    "effects after selection among high-dimensional controls. Rev Econ Stud 81:608-650. "
    "https://doi.org/10.1093/restud/rdt044",
    "Benjamini and Hochberg 1995": "Benjamini Y, Hochberg Y (1995). Controlling the false "
    "discovery rate: a practical and powerful approach to multiple testing. J R Stat Soc B "
    "57:289-300. https://doi.org/10.1111/j.2517-6161.1995.tb02031.x",
    "Besag and Clifford": "Besag J, Clifford P (1991). Sequential Monte Carlo p-values. "
    "Biometrika 78:301-304. https://doi.org/10.1093/biomet/78.2.301",
    "Breiman 2001": "Breiman L (2001). Random forests. Mach Learn 45:5-32. "
    "https://doi.org/10.1023/A:1010933404324",
    "Cox 1972": "Cox DR (1972). Regression models and life-tables. J R Stat Soc B 34:187-220. "
    "https://doi.org/10.1111/j.2517-6161.1972.tb00899.x",
    "Efron 1977": "Efron B (1977). The efficiency of Cox's likelihood function for censored "
    "data. J Am Stat Assoc 72:557-565. https://doi.org/10.1080/01621459.1977.10480613",
    "Firth 1993": "Firth D (1993). Bias reduction of maximum likelihood estimates. Biometrika "
    "80:27-38. https://doi.org/10.1093/biomet/80.1.27",
    "Friedman 2002": "Friedman JH (2002). Stochastic gradient boosting. Comput Stat Data Anal "
    "38:367-378. https://doi.org/10.1016/S0167-9473(01)00065-2",
    "Henderson 1975": "Henderson CR (1975). Best linear unbiased estimation and prediction under"
    " a selection model. Biometrics 31:423-447. https://doi.org/10.2307/2529430",
    "Liang and Zeger 1986": "Liang KY, Zeger SL (1986). Longitudinal data analysis using "
    "generalized linear models. Biometrika 73:13-22. https://doi.org/10.1093/biomet/73.1.13",
    "Liaw and Wiener 2002": "Liaw A, Wiener M (2002). Classification and regression by "
    "randomForest. R News 2(3):18-22.",
    "Liu and Xie 2020": "Liu Y, Xie J (2020). Cauchy combination test: a powerful test with "
    "analytic p-value calculation under arbitrary dependency structures. J Am Stat Assoc "
    "115:393-402. https://doi.org/10.1080/01621459.2018.1554485",
    "Owen 2014": "Owen AB (2014). Sobol' indices and Shapley value. SIAM/ASA J Uncertain Quantif"
    " 2:245-251. https://doi.org/10.1137/130936233",
    "Shah and Peters 2020": "Shah RD, Peters J (2020). The hardness of conditional independence "
    "testing and the generalised covariance measure. Ann Stat 48:1514-1538. "
    "https://doi.org/10.1214/19-AOS1857",
    "Zhou and Hooker 2021": "Zhou Z, Hooker G (2021). Unbiased measurement of feature importance"
    " in tree-based methods. ACM Trans Knowl Discov Data 15(2):26. "
    "https://doi.org/10.1145/3429445",
}


def references(text: str) -> list[str]:
    return [full for short, full in REFERENCES.items() if short in text]
