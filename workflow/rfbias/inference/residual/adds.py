"""Does a variable, or a set, add to what the others say about the target's mean?

Both the target and the variable are freed of the others, and what is left of the two is tested for
covariance (Shah and Peters' generalised covariance measure). The controls are those that either
side calls for (Belloni, Chernozhukov and Hansen's double selection), so that an error in one fit
does harm only together with an error in the other.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from rfbias.inference.intervals import Estimate
from rfbias.inference.residual.bases import curves, details
from rfbias.inference.residual.layout import Layout, products
from rfbias.inference.residual.projection import Projection, of_length_one, orthonormal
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
_Z = 1.959964


@dataclass(frozen=True)
class Addition:
    p_value: float
    share: Estimate
    """Of the error that is left with no information."""
    stand_ins: tuple[int, ...] = ()


def addition(search: Search, members: list[int], neighbours: dict[int, float]) -> Addition:
    """`neighbours` are the variables that the members depend on, the strongest first."""
    layout, model = search.layout, search.best.without(members)
    if model is not search.best:
        model = search.completed(model, barred=members)
    bases = [layout.bases[member] for member in members]
    whole = _leading(np.hstack(list(map(layout.tested, members))), len(members) > 1)
    projection = _controls(layout, model, members, neighbours, whole)
    residuals, left = model.residuals(projection), projection.residuals(whole)
    kept = (left**2).sum(axis=0) / np.maximum((whole**2).sum(axis=0), 1e-12)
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
    for p_value, weight, columns in _interactions(search, model, members, projection, residuals):
        parts.append((p_value, weight))
        if p_value < 0.05 * weight:
            directions.append(columns)
    p_value = combined([p for p, _ in parts], [weight for _, weight in parts])

    factors = [basis.codes for basis in bases if basis.codes is not None]
    share = _share(layout, residuals, np.hstack(directions), factors, p_value)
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
    model = search.best.without(members)
    residuals = model.residuals()
    codes = [search.layout.bases[member].codes for member in members]
    tried = [indicators(each) for each in codes if each is not None]
    tried += [model.projection.residuals(shapes)] * bool(shapes.size)
    return min(map(residuals.p_value, tried), default=1)


def _leading(shapes: np.ndarray, is_set: bool) -> np.ndarray:
    """A set's principal components, which keep their lengths."""
    if not is_set or not shapes.any():
        return shapes
    axes, lengths, _ = np.linalg.svd(shapes, full_matrices=False)
    kept = min(_MOST_SHAPES, np.count_nonzero(lengths > 1e-4))
    return axes[:, :kept] * lengths[:kept] / lengths[0]


def _controls(
    layout: Layout,
    model: TargetModel,
    members: list[int],
    neighbours: dict[int, float],
    own: np.ndarray,
) -> Projection:
    bases = [layout.bases[variable] for variable in neighbours]
    wanted = [basis.straight for basis in bases] + [basis.control for basis in bases]
    wanted[:0] = [bases[0].control] if bases else []
    if layout.series is not None:
        wanted = [np.hstack([block, layout.series.lagged(block, 1)]) for block in wanted]
    closest = next(iter(neighbours), None)
    if closest in model.variables and neighbours[closest] > _CLOSE and own.size:
        wanted.append(details(bases[0], own[:, :1]))
    room = min(_MOST_NEIGHBOUR_DIRECTIONS, layout.rows // _ROWS_PER_NEIGHBOUR_DIRECTION)
    chosen = [layout.history(member) for member in members[:MOST_STAND_INS]]
    for block in wanted:
        if block.shape[1] <= room:
            chosen.append(block)
            room -= block.shape[1]
    projection = model.projection.extended(*chosen)
    # A curved link, or a square of the variable, makes products of what is in the fits.
    fitted = [model.index[:, :3]] * (len(model.variables) + len(layout.given) > 1)
    if len(neighbours) > 1 and own.size:
        fitted.append(own[:, :1] - projection.residuals(own[:, :1]))
    return projection.extended(*(curves(of_length_one(index)) for index in fitted))


def _interactions(
    search: Search,
    model: TargetModel,
    members: list[int],
    projection: Projection,
    residuals: Residuals,
) -> list[tuple[float, float, np.ndarray]]:
    """With the one best partner, and with all that the model holds: p-value, weight, columns."""
    bases = search.layout.bases
    own = _leading(np.hstack([bases[member].paired for member in members]), len(members) > 1)
    own = projection.residuals(own[:, :2] if len(members) > 1 else own)
    own = own[:, (own**2).sum(axis=0) > DETERMINED]
    if not own.size or not search.partners:
        return []

    def tested(partners: list[int]) -> tuple[float, np.ndarray]:
        theirs = np.hstack([bases[partner].paired for partner in partners])
        columns = projection.residuals(products(own, theirs[:, : 4 * _MOST_SHAPES // own.shape[1]]))
        return residuals.p_value(columns), columns

    nominated = [search.partners[member][0] for member in members[:3] if member in search.partners]
    for term in search.best.terms:
        nominated += term.variables * (term.form == "pair" and members[0] in term.variables)
    found = []
    if nominated := [partner for partner in dict.fromkeys(nominated) if partner not in members]:
        p_value, columns = min((tested([one]) for one in nominated[:5]), key=lambda one: one[0])
        tries = len(search.paired.variables) - 1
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
    whole = (layout.outputs[:, :count] ** 2).sum() / (2 if target.classes == 2 else 1)
    axes, parts = orthonormal(shapes), []
    for output in range(count):
        moved = _as_moves(axes, residuals.variances[:, output]) if target.has_classes else axes
        parts += [residuals.squares(each, output) for each in (moved, *map(indicators, factors))]
    freedom = axes.shape[1] + sum(codes.max() for codes in factors)
    removed, by_chance = np.sum(parts, axis=0) / whole
    noise, z = by_chance / max(freedom, 1), -ndtri(p / 2)
    value = max(0.0, removed - by_chance, noise * (z**2 - 1) * (z > _Z) / 2)
    high = (np.sqrt(value) + _Z * np.sqrt(noise)) ** 2 + _Z * noise * np.sqrt(
        2 * max(freedom - 1, 0)
    )
    low = 0.0
    if z > _Z:
        low, high = value * (1 - _Z / z) ** 2, max(high, value * (1 + _Z / z) ** 2)
    left = (residuals.values[:, :count] ** 2).sum() / whole
    return Estimate(*np.minimum([value, low, high], min(left, 1)).tolist())


def _as_moves(axes: np.ndarray, variances: np.ndarray) -> np.ndarray:
    """One Newton step along the axes moves each row's probability in proportion to its variance."""
    weighted = axes * (variances + 0.05 * variances.mean() + 1e-12)[:, None]
    triangle = np.asarray(np.linalg.qr(weighted, mode="r"))
    return axes @ np.linalg.solve(axes.T @ weighted, triangle.T)


def _stand_ins(neighbours: dict[int, float]) -> tuple[int, ...]:
    bar = max(neighbours.values(), default=0) / 2
    return tuple(variable for variable, share in neighbours.items() if share >= bar)[
        :MOST_STAND_INS
    ]
