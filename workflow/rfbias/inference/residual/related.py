"""Is a variable related to the target: on its own, or once the rest of the model is taken out?"""

from dataclasses import replace
from functools import lru_cache, partial

from scipy.special import ndtri

from rfbias.inference.residual.adds import DETERMINED
from rfbias.inference.residual.matrices import squares_by_column
from rfbias.inference.residual.quadratic import Residuals, combined, indicators
from rfbias.inference.residual.target_model import Search
from rfbias.tables.ranks import dense, mid_ranks

_MODELS_KEPT = 2


class Relations:
    def __init__(self, search: Search) -> None:
        self.layout = search.layout
        self._whole_model = frozenset(search.best.variables)
        self._alone = _given_the_model_without(search, self._whole_model)
        self._beside_all = _given_the_model_without(search, frozenset())
        self._beside_rest = lru_cache(_MODELS_KEPT)(partial(_given_the_model_without, search))

    def alone(self, variable: int) -> float:
        return self._p_value(variable, self._alone)

    def beside_others(self, variable: int, neighbours: dict[int, float]) -> float:
        """Its neighbours stay out of the model, or they would hide it."""
        left_out = self._whole_model & {variable, *neighbours}
        residuals = self._beside_rest(left_out) if left_out else self._beside_all
        return self._p_value(variable, residuals)

    def _p_value(self, variable: int, residuals: Residuals) -> float:
        basis = self.layout.bases[variable]
        if basis.codes is not None:
            return residuals.p_value(indicators(basis.codes))
        projection = residuals.projection
        if self.layout.series is not None:
            projection = projection.extended(self.layout.history(variable))
            values = projection.residuals(residuals.values)
            residuals = replace(residuals, values=values, projection=projection)
        shapes = projection.residuals(self.layout.tested(variable))
        kept = squares_by_column(shapes) > DETERMINED
        tried = [shapes[:, :1]] * bool(basis.has_trend and kept[0]) + [shapes[:, kept]] * bool(
            kept.any()
        )
        return combined([residuals.p_value(each) for each in tried])


def _given_the_model_without(search: Search, variables: frozenset[int]) -> Residuals:
    layout, projection = search.layout, search.best_without(variables).projection
    residuals = replace(search.empty.residuals(projection), trusts_variances=layout.is_plain)
    if layout.given or layout.series or layout.target.kind != "numbers":
        return residuals
    # For an unrelated variable any score is valid, and ranks are safe from heavy tails.
    ranks = mid_ranks(dense(residuals.values[:, 0].round(12)))
    return replace(residuals, values=projection.residuals(ndtri(ranks)[:, None]))
