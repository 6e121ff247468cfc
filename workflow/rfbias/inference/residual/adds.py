"""Does a variable, or a set, add to what the others say about the target's mean?

Both the target and the variable are freed of the others, and what is left of the two is tested for
covariance (Shah and Peters' generalised covariance measure). The controls are those that either
side calls for (Belloni, Chernozhukov and Hansen's double selection), so that an error in one fit
does harm only together with an error in the other.
"""

from dataclasses import dataclass
from itertools import chain

import numpy as np
from scipy.special import ndtri

from rfbias.inference.intervals import Z_95, Estimate
from rfbias.inference.residual.bases import curves, details
from rfbias.inference.residual.layout import Layout
from rfbias.inference.residual.matrices import (
    products,
    side_by_side,
    squares_by_column,
    weighted_sums,
)
from rfbias.inference.residual.projection import Projection
from rfbias.inference.residual.quadratic import Residuals, combined, indicators
from rfbias.inference.residual.target_model import Search, TargetModel

TREND, SHAPE, ONE_PARTNER, MANY_PARTNERS = 0.45, 0.4, 0.09, 0.06
"""The shares of the error rate that each way of adding gets."""
DETERMINED = 0.005
"""With a smaller share of a shape left, what is left is the fit's own error."""
STOOD_IN = 0.5
MOST_STAND_INS = 3
_MOST_SHAPES = 64
_MOST_PARTNERS = 40
_MOST_NEIGHBOUR_DIRECTIONS, _ROWS_PER_NEIGHBOUR_DIRECTION = 120, 8
_CLOSE = 0.1


@dataclass(frozen=True)
class Addition:
    p_value: float
    share: Estimate
    """Of the error that is left with no information."""
    stand_ins: tuple[int, ...] = ()


def addition(search: Search, members: list[int], neighbours: dict[int, float]) -> Addition:
    """`neighbours` are the variables that the members depend on, the strongest first."""
    layout, model = search.layout, search.best_without(members)
    if model is not search.best:
        model = search.completed(model, barred=members)
    bases = [layout.bases[member] for member in members]
    whole = _leading(side_by_side(*map(layout.tested, members)), len(members) > 1)
    residuals = _beyond_controls(layout, model, members, neighbours, whole)
    left = residuals.projection.residuals(whole)
    kept = squares_by_column(left) / np.maximum(squares_by_column(whole), 1e-12)
    shapes = left[:, kept > DETERMINED]

    has_trend = len(members) > 1 or bases[0].has_trend
    parts = [
        (residuals.p_value(indicators(basis.codes)), TREND + SHAPE)
        for basis in bases
        if basis.codes is not None
    ]
    if has_trend and len(kept) and kept[0] > DETERMINED:
        parts.append((residuals.p_value(shapes[:, :1]), TREND))
    if shapes.size:
        parts.append((residuals.p_value(shapes), SHAPE if has_trend else TREND + SHAPE))
    directions = [shapes]
    for p_value, weight, columns in _interactions(search, model, members, residuals):
        parts.append((p_value, weight))
        if p_value < 0.05 * weight:
            directions.append(columns)
    p_value = combined([p for p, _ in parts], [weight for _, weight in parts])

    factors = [basis.codes for basis in bases if basis.codes is not None]
    share = _share(layout, residuals, side_by_side(*directions), factors, p_value)
    explained = 1 - (kept[:1] if has_trend else kept).mean() if len(kept) else 0
    if explained > STOOD_IN:
        return Addition(p_value, share, _stand_ins(neighbours))
    # Others may say the same about the target without being much like it.
    successors = [v for v in model.variables if v not in search.best.variables]
    is_hidden = successors and p_value > max(
        0.01, 100 * _without_successors(search, members, whole)
    )
    return Addition(p_value, share, tuple(successors[:MOST_STAND_INS] if is_hidden else ()))


def _without_successors(search: Search, members: list[int], shapes: np.ndarray) -> float:
    """The p-value if nothing may take the members' place in the model."""
    model = search.best_without(members)
    residuals = model.residuals()
    codes = [search.layout.bases[member].codes for member in members]
    tried = [indicators(each) for each in codes if each is not None]
    tried += [model.projection.residuals(shapes)] * bool(shapes.size)
    return min(map(residuals.p_value, tried), default=1)


def _leading(shapes: np.ndarray, is_set: bool) -> np.ndarray:
    """A set's principal components, which keep their lengths."""
    if not is_set or not shapes.any():
        return shapes
    squares, turn = np.linalg.eigh(shapes.T @ shapes)
    kept = np.flatnonzero(squares > 1e-8)[::-1][:_MOST_SHAPES]
    return weighted_sums(shapes, turn[:, kept] / np.sqrt(squares[-1]))


def _beyond_controls(
    layout: Layout,
    model: TargetModel,
    members: list[int],
    neighbours: dict[int, float],
    own: np.ndarray,
) -> Residuals:
    bases = [layout.bases[variable] for variable in neighbours]
    # One at a time, as there may be room for few of them.
    wanted = chain(
        (basis.control for basis in bases[:1]),
        (basis.straight for basis in bases),
        (basis.control for basis in bases),
    )
    if (series := layout.series) is not None:
        wanted = chain(np.hstack([block, series.lagged(block, 1)]) for block in wanted)
    closest = next(iter(neighbours), None)
    if closest in model.variables and neighbours[closest] > _CLOSE and own.size:
        wanted = chain(wanted, [details(bases[0], own[:, :1])])
    room = min(_MOST_NEIGHBOUR_DIRECTIONS, layout.rows // _ROWS_PER_NEIGHBOUR_DIRECTION)
    chosen = [layout.history(member) for member in members[:MOST_STAND_INS]]
    for block in wanted:
        if block.shape[1] <= room:
            chosen.append(block)
            room -= block.shape[1]
    projection = model.projection.extended(*chosen)
    if len(neighbours) > 1 and own.size:
        # A square of the variable makes products of the neighbours.
        fitted = own[:, :1] - projection.residuals(own[:, :1])
        return model.residuals(projection.extended(*model.bends, curves(fitted)))
    if projection is model.projection:
        return model.beyond_bends
    return model.residuals(projection.extended(*model.bends))


def _interactions(
    search: Search, model: TargetModel, members: list[int], residuals: Residuals
) -> list[tuple[float, float, np.ndarray]]:
    """With the one best partner, and with all that the model holds: p-value, weight, columns."""
    bases, projection = search.layout.bases, residuals.projection
    own = _leading(side_by_side(*(bases[member].paired for member in members)), len(members) > 1)
    own = projection.residuals(own[:, :2] if len(members) > 1 else own)
    own = own[:, squares_by_column(own) > DETERMINED]
    if not own.size or not search.partners:
        return []

    def tested(partners: list[int]) -> tuple[float, np.ndarray]:
        theirs = side_by_side(*(bases[partner].paired for partner in partners))
        columns = projection.residuals(products(own, theirs[:, : 4 * _MOST_SHAPES // own.shape[1]]))
        return residuals.p_value(columns), columns

    nominated = [search.partners[member][0] for member in members[:3] if member in search.partners]
    for term in search.best.terms:
        nominated += term.variables * (term.form == "pair" and members[0] in term.variables)
    found = []
    if nominated := [partner for partner in dict.fromkeys(nominated) if partner not in members]:
        p_value, columns = min((tested([one]) for one in nominated[:5]), key=lambda one: one[0])
        tries = len(search.paired) - 1
        found.append((-np.expm1(tries * np.log1p(-min(p_value, 0.999))), ONE_PARTNER, columns))
    held = [v for v in (*search.layout.given, *model.variables) if bases[v].paired.size]
    if held:
        p_value, columns = tested(held[:_MOST_PARTNERS])
        found.append((p_value, MANY_PARTNERS, columns))
    return found


def _share(
    layout: Layout, residuals: Residuals, shapes: np.ndarray, factors: list[np.ndarray], p: float
) -> Estimate:
    """The squared error that the shapes remove beyond chance. The interval follows the test."""
    target = layout.target
    count = target.classes if target.classes > 2 else 1
    whole = layout.error_without_information
    projection, parts = residuals.projection, []
    axes = projection.orthonormal(shapes)
    levels = [indicators(codes, weights=target.weights) for codes in factors]
    for output in range(count):
        variances = residuals.variances[:, output]
        moved = _as_moves(axes, variances, projection) if target.has_classes else axes
        parts += [residuals.squares(each, output) for each in (moved, *levels)]
    freedom = axes.shape[1] + sum(codes.max() for codes in factors)
    removed, by_chance = (sum(each) / whole for each in zip(*parts, strict=True))
    noise, z = by_chance / max(freedom, 1), -ndtri(p / 2)
    value = max(0.0, removed - by_chance, noise * (z**2 - 1) * (z > Z_95) / 2)
    high = (np.sqrt(value) + Z_95 * np.sqrt(noise)) ** 2 + Z_95 * noise * np.sqrt(
        2 * max(freedom - 1, 0)
    )
    low = 0.0
    if z > Z_95:
        low, high = value * (1 - Z_95 / z) ** 2, max(high, value * (1 + Z_95 / z) ** 2)
    left = (residuals.values * residuals.weighted)[:, :count].sum() / whole
    return Estimate(*(float(min(each, left, 1)) for each in (value, low, high)))


def _as_moves(axes: np.ndarray, variances: np.ndarray, projection: Projection) -> np.ndarray:
    """One Newton step along the axes moves each row's probability in proportion to its variance."""
    floor = 0.05 * np.average(variances, weights=projection.weights) + 1e-12
    moves = axes * (variances + floor)[:, None]
    weighted = projection.weighted(moves)
    triangle = np.linalg.cholesky(moves.T @ weighted)
    return weighted_sums(axes, np.linalg.solve(axes.T @ weighted, triangle))


def _stand_ins(neighbours: dict[int, float]) -> tuple[int, ...]:
    bar = max(neighbours.values(), default=0) / 2
    return tuple(variable for variable, share in neighbours.items() if share >= bar)[
        :MOST_STAND_INS
    ]
