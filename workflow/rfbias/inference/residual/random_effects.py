"""What rows share: a group's effect, or a field in time or space. Each has a value at some nodes."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy import sparse
lazy from scipy.spatial import KDTree

from rfbias.streams import stream
from rfbias.tables.dataset import Dataset

type Source = Literal["groups", "time", "places"]

MOST_KNOTS, NEIGHBOURS, INTERPOLATING_KNOTS = 1000, 8, 6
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

    @property
    def shortest_range(self) -> float:
        assert self.distances is not None
        nearest = self.distances[:, 0, 1]
        return min(float(np.median(nearest[nearest < _APART / 2])) / 2, 1)

    def whitening(self, *shape: float) -> sparse.csr_array:
        """From its nodes' values, at variance 1, to independent ones (Vecchia 1988).

        A field's `shape` is its range and smoothness.
        """
        nodes = self.loadings.shape[1]
        if self.neighbours is None or self.distances is None:
            return sparse.eye_array(nodes, format="csr")
        slopes, variances = _kriging(self.distances, *shape)
        values = np.column_stack([np.ones(nodes), -slopes]) / np.sqrt(variances)[:, None]
        return _by_rows(values, self.neighbours, nodes)


def random_effects(dataset: Dataset) -> list[RandomEffect]:
    """With groups, a field may be common to all, or each one's own, or both."""
    groups, found = dataset.groups, []
    if groups is not None:
        found.append(RandomEffect("groups", _indicators(groups)))
    fields: dict[Source, np.ndarray | None] = {"time": dataset.time, "places": dataset.places}
    for source, axes in fields.items():
        if axes is None or not (width := np.ptp(axes, axis=-1).max()):
            continue
        positions = ((axes - axes.min(axis=-1, keepdims=True)) / width).T.reshape(dataset.rows, -1)
        found.append(_field(source, positions))
        if groups is None:
            continue
        apart = np.column_stack([_APART * groups, positions])
        nodes = len(np.unique(apart, axis=0))
        # Knots must be many to a group. Groups so numerous are the sandwich's units in any case.
        if 2 * (groups.max() + 1) <= nodes <= MOST_KNOTS or groups.max() * 50 < MOST_KNOTS < nodes:
            found.append(_field(source, apart, is_nested=True))
    return found


def _field(source: Source, positions: np.ndarray, is_nested: bool = False) -> RandomEffect:
    """Its nodes are the positions. Of very many, some are knots from which the rest are kriged."""
    distinct, of_row = np.unique(positions, axis=0, return_inverse=True)
    order = stream(0, "knots").permutation(len(distinct))
    knots, loadings = distinct[order[:MOST_KNOTS]], _indicators(np.argsort(order)[of_row])
    if len(knots) < len(distinct):
        nearest = KDTree(knots).query(positions, INTERPOLATING_KNOTS)[1]
        points = np.concatenate([positions[:, None], knots[nearest]], axis=1)
        loadings = _by_rows(_kriging(_among(points), 1, 1)[0], nearest, len(knots))
    own = np.arange(len(knots))
    # Rounding keeps ties on a grid from depending on the units.
    to_earlier = np.where(own[:, None] > own, _among(knots[None])[0].round(9), np.inf)
    neighbours = np.column_stack([own, to_earlier.argsort(axis=1, kind="stable")[:, :NEIGHBOURS]])
    places = np.arange(neighbours.shape[1])
    is_lacking = places > own[:, None]
    points = knots[neighbours] - (is_lacking * _APART * places)[:, :, None]
    neighbours = np.where(is_lacking, own[:, None], neighbours)
    return RandomEffect(source, loadings, is_nested, neighbours, _among(points))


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
