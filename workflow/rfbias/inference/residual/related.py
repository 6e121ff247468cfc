"""Is a variable related to the target: on its own, or once the rest of the model is taken out?"""

from dataclasses import replace
from functools import lru_cache

from scipy.special import ndtri

from rfbias.inference.residual.adds import DETERMINED
from rfbias.inference.residual.matrices import squares_by_column
from rfbias.inference.residual.quadratic import Residuals, combined, indicators
from rfbias.inference.residual.target_model import Search
from rfbias.tables.ranks import dense, mid_ranks

_MODELS_KEPT = 4


class Relations:
    def __init__(self, search: Search) -> None:
        self.search, self.layout = search, search.layout
        self._residuals = lru_cache(_MODELS_KEPT)(self._given_the_model_without)
        self._whole_model = frozenset(search.best.variables)
        self._alone = self._given_the_model_without(self._whole_model)
        self._beside_all = self._given_the_model_without(frozenset())

    def alone(self, variable: int) -> float:
        return self._p_value(variable, self._alone)

    def beside_others(self, variable: int, neighbours: dict[int, float]) -> float:
        """Its neighbours stay out of the model, or they would hide it."""
        left_out = self._whole_model & {variable, *neighbours}
        return self._p_value(variable, self._residuals(left_out) if left_out else self._beside_all)

    def _given_the_model_without(self, variables: frozenset[int]) -> Residuals:
        projection = self.search.best.without(variables).projection
        residuals = self.search.empty.residuals(projection)
        if self.layout.given or self.layout.series or self.layout.target.kind != "numbers":
            return replace(residuals, trusts_variances=self.layout.is_plain)
        # For an unrelated variable any score is valid, and ranks are safe from heavy tails.
        ranks = mid_ranks(dense(residuals.values[:, 0].round(12)))
        values = residuals.projection.residuals(ndtri(ranks)[:, None])
        return replace(residuals, values=values, trusts_variances=self.layout.is_plain)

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
