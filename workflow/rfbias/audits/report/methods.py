"""A methods paragraph for a paper: what was done, in the past tense, and no advice."""

from collections.abc import Iterator

from rfbias.audits.result import Audit
from rfbias.audits.stages import most_refits
from rfbias.inference.catalogue import TESTS
from rfbias.inference.residual.families import FAMILIES
from rfbias.inference.sizes import most_predicted_rows, most_tested_rows
from rfbias.phrases import counted
from rfbias.presentation.wording import joined, percent

_FOUND = {
    "copies": "We left out {number:,} rows that were copies or interpolations of others.",
    "subjects": "Rows were taken as clustered in {number:,} groups by {columns}.",
    "near copies": "Rows were taken as clustered in {number:,} groups of near copies.",
    "places": "Rows were taken as spatially dependent, by {columns}.",
    "dates": "Rows were taken as a series in {columns}.",
    "order": "Neighbouring rows were alike, so their order was taken as a possible series.",
}
_REGRESSIONS = {
    "difference": "linear regression",
    "odds ratio": "logistic regression with Firth's penalty (Firth 1993)",
    "rate ratio": "Poisson regression",
    "hazard ratio": "Cox regression (Cox 1972)",
}


def paragraph(audit: Audit, versions: dict[str, str]) -> str:
    data = audit.table.dataset
    sentences = [
        f"We analysed {data.rows:,} rows and {counted(len(data.names), 'predictor')} with rfbias "
        f"{versions['rfbias']} (Python {versions['python']}, Numba {versions['numba']}, NumPy "
        f"{versions['numpy']}), seed {audit.options.seed}.",
        *_rows(audit),
        *_design(audit),
        *_dependence(audit),
        *_importance(audit),
        *(_tests(audit) if audit.options.refits != 0 else []),
        *_effects(audit),
    ]
    return " ".join(sentences)


def _rows(audit: Audit) -> Iterator[str]:
    table, adjusters = audit.table, " or ".join(audit.table.dataset.adjusted)
    for count, reason in (
        (table.rows_without_target, "with no outcome"),
        (table.rows_without_adjusters, f"with no value for {adjusters}"),
        (table.rows_without_weight, "of weight 0"),
    ):
        if count:
            yield f"We left out {counted(count, 'row')} {reason}."
    if gaps := sum(bool(column.missing) for column in table.columns if not column.left_out):
        yield (
            f"Missing values, in {counted(gaps, 'predictor')}, were not imputed: being missing "
            "counted as a value of its own."
        )


def _design(audit: Audit) -> Iterator[str]:
    table, data = audit.table, audit.table.dataset
    if data.target.times is not None:
        yield (
            f"The event was {table.event_name} = {' or '.join(table.event_labels)}, seen in "
            f"{int(data.target.times[1].sum()):,} of {data.rows:,} rows; the others were censored. "
            "Tied times were handled by Efron's method (Efron 1977)."
        )
    if table.censored_labels:
        yield "Any competing event was censored, so the hazards are cause-specific."
    if table.entry_name:
        yield f"A row was at risk only after its {table.entry_name}."
    if table.exposure_name:
        yield f"Counts were modelled as rates per unit of {table.exposure_name}."
    if table.weights_name:
        yield f"Rows were weighted by {table.weights_name}."
    if data.adjusted:
        yield f"Tests, shares and effects were adjusted for {joined(data.adjusted)}."


def _dependence(audit: Audit) -> Iterator[str]:
    table, data = audit.table, audit.table.dataset
    for sign in data.signs:
        yield _FOUND[sign.kind].format(number=sign.number, columns=" and ".join(sign.columns))
    if audit.options.refits == 0:
        return
    if data.has_structure:
        names = [*table.group_names, *table.coords_names, *filter(None, [table.time_name])]
        declared = f" (by {joined(names)})" if names and not data.signs else ""
        yield (
            f"Dependence among rows{declared} was modelled by random effects (Henderson 1975), "
            "whose variances were estimated from the residuals by restricted maximum likelihood. "
            "Tests were by generalised least squares, with the larger of a model-based and a "
            "sandwich variance, and forests drew whole groups or blocks."
        )
    elif not (data.independent or data.signs):
        yield "We found no sign of copied rows, repeated subjects, or serial or spatial dependence."


def _importance(audit: Audit) -> Iterator[str]:
    data = audit.table.dataset
    yield (
        "Gini importance came from a random forest (Breiman 2001) of "
        f"{audit.options.trees_for(data.rows)} trees, grown by the rules of randomForest (Liaw and "
        "Wiener 2002)."
    )
    if audit.has_model:
        yield (
            f"The fitted model's importance ({audit.model_measure}) was compared with that of the "
            "same predictor once shuffled."
        )
    if data.target.kind == "times":
        yield "Forests and shares used the times' log-rank scores."
    if data.target.is_weighted_by_design:
        yield (
            "Each tree's sample was shared out among its rows in proportion to their weight, or "
            "exposure, and held-out errors were weighted likewise."
        )
    yield (
        "Predictive skill was measured on held-out rows, for a forest that could be blended with a "
        "selected regression model. Each predictor's share was its Shapley value (Owen 2014) of "
        "the variance explained by least squares on the confirmed predictors' curves, levels and "
        "products, with a bias correction and 95% intervals from a delete-a-group jackknife. "
        "Shares were scaled to the held-out skill, any excess of which was divided by a forest on "
        "the residuals."
    )
    if data.rows > (most := most_predicted_rows(data.rows, data.target.classes)):
        yield f"The skill came from a stratified sample of {most:,} rows."


def _tests(audit: Audit) -> Iterator[str]:
    options, data = audit.options, audit.table.dataset
    yield (
        "Whether a predictor adds beyond the others was tested by the covariance of two residuals "
        f"(Shah and Peters 2020): those of a {FAMILIES[data.target.kind].model} with smooth "
        "effects and products of two, chosen forwards, and those of the predictor given that "
        "model's terms and the predictors it depends on (Belloni et al. 2014). Cross-fitted "
        "boosted trees (Friedman 2002) proposed a further direction to test. Where they fitted "
        "the predictor better than ridge regression, the covariance had to remain once their fit "
        "was removed, with their error extrapolated to an infinite sample."
    )
    yield TESTS[options.test].procedure.format(refits=most_refits(options, len(data.names)))
    if audit.tested_rows < data.rows:
        yield f"The tests used {audit.tested_rows:,} of the {data.rows:,} rows."
    if data.rows > audit.tested_rows == most_tested_rows(len(data.names), data.target.classes):
        yield "These were a stratified sample, weighted by the inverse of the sampling fractions."
    yield (
        "Predictors that overlap or stand in for one another were also tested as sets. The false "
        f"discovery rate was held at {percent(options.fdr)} (Benjamini and Hochberg 1995). The "
        "amount that a predictor adds (its unique share) was estimated as the fall in squared "
        "error when it entered the model of the others, by one Newton step, less the fall expected "
        "by chance, as a fraction of the error without predictors. Its 95% interval was symmetric "
        "on the square-root scale, with the upper limit raised for what the trees had yet to learn."
    )


def _effects(audit: Audit) -> Iterator[str]:
    if audit.effects.empty:
        return
    kind = audit.effects["effect_kind"].iloc[0]
    is_conditional = audit.effects_fitting == "conditional"
    regression = "conditional logistic regression" if is_conditional else _REGRESSIONS[kind]
    yield (
        f"Adjusted effects ({kind}s) came from one {regression} on all predictors or, "
        "where they were too many, on those chosen by double selection (Belloni et al. 2014). "
        "Natural cubic splines were used where a straight line was rejected."
    )
    if audit.effects["outcome"].nunique() > 1:
        yield "The effects on each class are differences in its share of the rows."
    if audit.effects_fitting == "whitened":
        yield "It took a step of generalised estimating equations (Liang and Zeger 1986)."
    sandwich = "cluster-robust" if audit.table.dataset.has_structure else "sandwich"
    yield f"The 95% intervals used the larger of the model-based and the {sandwich} variance."
