"""What rows share: a group's effect, or a field in time or space, with a value at each node."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from scipy import sparse
lazy from scipy.spatial import KDTree

from rfbias.inference.residual.seasons import seasonal_waves
from rfbias.streams import stream
from rfbias.tables.dataset import Dataset, has_repeats

type Source = Literal["groups", "time", "places"]

MOST_KNOTS = {"time": 5000, "places": 1000}
NEIGHBOURS = {"time": 3, "places": 12}
INTERPOLATING_KNOTS = {"time": 2, "places": 6}
BROAD_KNOTS, FEWEST_FOR_BROAD = 60, 400
"""Many rows would set a field's range by their fine detail, so a broad field stands beside it."""
LONGEST_RANGE = 10
"""In widths of the data. Over that width, such a field is as good as a random walk."""
_APART = 1e4
"""A distance at which no range leaves any correlation."""
_JITTER = 1e-7


@dataclass(frozen=True, eq=False)
class RandomEffect:
    source: Source
    loadings: sparse.csr_array
    """Rows by nodes."""
    is_nested: bool = False
    """Whether each group has a field of its own."""
    neighbours: np.ndarray | None = None
    """For a field: each node, then its nearest earlier ones."""
    distances: np.ndarray | None = None
    """Among those."""
    is_broad: bool = False
    column: str = ""
    """That names its groups."""

    @property
    def shortest_range(self) -> float:
        assert self.distances is not None
        nearest = self.distances[:, 0, 1]
        return min(float(np.median(nearest[nearest < _APART / 2])) / 2, 1)

    def whitening(self, *shape: float) -> sparse.csr_array:
        """From its nodes' values, at variance 1, to independent ones (Vecchia 1988).

        A field's `shape` is its range and smoothness. A broad one's range is the data's width.
        """
        nodes = self.loadings.shape[1]
        if self.neighbours is None or self.distances is None:
            return sparse.eye_array(nodes, format="csr")
        slopes, variances = _kriging(self.distances, *(shape or (1, 0)))
        values = np.column_stack([np.ones(nodes), -slopes]) / np.sqrt(variances)[:, None]
        return _by_rows(values, self.neighbours, nodes)


def random_effects(dataset: Dataset) -> list[RandomEffect]:
    """With groups, a field may be common to all, or each one's own, or both."""
    groups, found = dataset.groups, []
    if groups is not None:
        name = next((n for n, codes in dataset.groupings.items() if (codes == groups).all()), "")
        found.append(RandomEffect("groups", _indicators(groups), column=name))
        found += [
            RandomEffect("groups", _indicators(codes), column=name)
            for name, codes in dataset.groupings.items()
            if codes.any() and has_repeats(codes) and (codes != groups).any()
        ]
    fields: dict[Source, np.ndarray | None] = {"time": dataset.time, "places": dataset.places}
    for source, axes in fields.items():
        if axes is None or not (width := np.ptp(axes, axis=-1).max()):
            continue
        positions = ((axes - axes.min(axis=-1, keepdims=True)) / width).T.reshape(dataset.rows, -1)
        found.append(shared := _field(source, positions, MOST_KNOTS[source]))
        if shared.loadings.shape[1] >= FEWEST_FOR_BROAD:
            found.append(replace(_field(source, positions, BROAD_KNOTS), is_broad=True))
        if source == "time":
            waves = seasonal_waves(axes, dataset.target)
            found += [RandomEffect(source, sparse.csr_array(each)) for each in waves]
        if groups is None:
            continue
        apart, count, most = (
            np.column_stack([_APART * groups, positions]),
            groups.max() + 1,
            MOST_KNOTS[source],
        )
        nodes = len(np.unique(apart, axis=0))
        # Knots must be many to a group. Groups so numerous are the sandwich's units in any case.
        if 2 * count <= nodes <= most or BROAD_KNOTS * count <= most < nodes:
            found.append(replace(_field(source, apart, most), is_nested=True))
    return found


def _field(source: Source, positions: np.ndarray, most: int) -> RandomEffect:
    """Its nodes are the positions. Of very many, some are knots from which the rest are kriged."""
    distinct, of_row = np.unique(positions, axis=0, return_inverse=True)
    own, count = np.arange(min(most, len(distinct))), NEIGHBOURS[source]
    if source == "time":
        order = np.linspace(0, len(distinct) - 1, len(own)).round().astype(np.intp)
        earlier = own[:, None] - np.arange(1, count + 1)
    else:
        order = stream(0, "knots").permutation(len(distinct))[:most]
        # Rounding keeps ties on a grid from depending on the units.
        distances = _among(distinct[None, order])[0].round(9)
        earlier = np.where(own[:, None] > own, distances, np.inf).argsort(axis=1, kind="stable")
    knots = distinct[order]
    if len(knots) < len(distinct):
        nearest = KDTree(knots).query(positions, INTERPOLATING_KNOTS[source])[1]
        points = np.concatenate([positions[:, None], knots[nearest]], axis=1)
        slopes = _kriging(_among(points), 1, source == "places")[0]
        loadings = _by_rows(slopes, nearest, len(knots))
    else:
        loadings = _indicators(np.argsort(order)[of_row])
    neighbours = np.column_stack([own, earlier[:, :count]])
    # The first nodes lack neighbours, and get some that are too far away to count.
    is_lacking = (place := np.arange(neighbours.shape[1])) > own[:, None]
    neighbours = np.where(is_lacking, own[:, None], neighbours)
    points = knots[neighbours] - (is_lacking * _APART * place)[:, :, None]
    return RandomEffect(source, loadings, False, neighbours, _among(points))


def _kriging(distances: np.ndarray, range_: float, smoothness: float) -> tuple[np.ndarray, ...]:
    """The slopes of each set's first point on the others, and the variance that they leave.

    The correlation is Matérn's of order 1/2 + smoothness, by mixtures between the whole numbers.
    """
    scaled = distances / range_
    polynomial = 1 + scaled * (min(smoothness, 1) + max(smoothness - 1, 0) * scaled / 3)
    among = np.exp(-scaled) * polynomial + _JITTER * np.eye(distances.shape[1])
    slopes = np.linalg.solve(among[:, 1:, 1:], among[:, 1:, :1])[:, :, 0]
    return slopes, among[:, 0, 0] - np.vecdot(slopes, among[:, 0, 1:])


def _among(points: np.ndarray) -> np.ndarray:
    """The distances within each set of points."""
    return np.sqrt(sum((x[:, None] - x[:, :, None]) ** 2 for x in np.moveaxis(points, -1, 0)))


def _indicators(codes: np.ndarray) -> sparse.csr_array:
    return _by_rows(np.ones((len(codes), 1)), codes[:, None], codes.max() + 1)


def _by_rows(values: np.ndarray, columns: np.ndarray, width: int) -> sparse.csr_array:
    starts = np.arange(0, values.size + 1, values.shape[1])
    return sparse.csr_array((values.ravel(), columns.flatten(), starts), (len(values), width))
