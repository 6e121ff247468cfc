"""The file's order, which is weak evidence: a file is sorted more often than it is a series."""

import numpy as np
from numpy.polynomial.legendre import legvander
from scipy.special import ndtri

from rfbias.inference.dependence.ranks import ranks_of
from rfbias.inference.residual.matrices import TINY, of_length_one, squares_by_column
from rfbias.inference.residual.projection import Projection
from rfbias.inference.residual.terms import make_term
from rfbias.tables.dataset import Dataset
from rfbias.tables.ranks import dense

IN_ORDER, ROUGHLY_IN_ORDER = 0.9, 0.3
"""The share of steps that go one way; a correlation with the place in the file."""
MATERIAL = 1.15
"""So many times a test's variance takes false alarms from 5% to about 7%."""
MOST_TRUSTED, LONG_MEMORY, _ANY_SIGN = 2, 0.5, 0.05
_FEW_VALUES, _MOST_KEYS, _MOST_STRETCHES, _COURSE_DEGREE = 10, 5, 20, 5


def inflation(dataset: Dataset, ranks: np.ndarray, level: float) -> np.ndarray:
    """For each column, the variance of its covariance with the target, over that in shuffled rows.

    This is Bartlett's (1935) formula. It takes the column given the target and the keys that the
    file is sorted by, since those make any column that follows them resemble its neighbours.
    It is 1 unless the rise is significant at the `level`.
    """
    target, rows = dataset.target, dataset.rows
    outcome = target.values if target.times is None else target.times[0]
    sorted_by, stretches = sort_keys(dataset)
    if _is_key(outcome, dense(outcome), target.has_classes, stretches):
        return np.ones(len(dataset.names))
    keys = [make_term(dataset.values[v], dataset.kinds[v]).control for v in sorted_by]
    sorting = Projection.of(rows).extended(*keys)
    outputs = make_term(target.values, "categorical" if target.has_classes else "numeric").control
    columns = sorting.extended(outputs).residuals(ranks)
    outputs = sorting.residuals(of_length_one(np.array(list(target.outputs())).T))
    lags = np.arange(1, round(rows ** (1 / 3)) + 1)
    own, theirs = (
        np.array([np.vecdot(x[lag:].T, x[:-lag].T) for lag in lags]) / (squares_by_column(x) + 1e-9)
        for x in (columns, outputs)
    )
    rise, error = own.T @ theirs, np.sqrt(squares_by_column(theirs) / rows + TINY)
    is_sure = rise > -ndtri(level / rise.shape[1]) * error
    return 1 + 2 * np.where(is_sure, rise, 0).max(axis=1)


def trusted_inflation(dataset: Dataset) -> np.ndarray:
    """Endless where memory is long: the formula then errs low, as one series soaks up another."""
    factor = inflation(dataset, ranks := ranks_of(dataset), _ANY_SIGN)
    return np.where((factor > MOST_TRUSTED) | (_memory(ranks) > LONG_MEMORY), np.inf, factor)


def _memory(columns: np.ndarray) -> np.ndarray:
    """Each one's correlation between neighbouring rows."""
    return np.vecdot(columns[1:].T, columns[:-1].T) / (squares_by_column(columns) + TINY)


def sort_keys(dataset: Dataset) -> tuple[list[int], int]:
    """The columns that the file is sorted by, first or within the first. A clock is none.

    Also the levels of the first, within each of which a second starts again.
    """
    first = _keys(dataset, 1)
    levels = [dataset.codes[key].max() + 1 for key in first]
    stretches = min((count for count in levels if count <= _MOST_STRETCHES), default=1)
    return (first if stretches == 1 else _keys(dataset, stretches))[:_MOST_KEYS], stretches


def _keys(dataset: Dataset, stretches: int) -> list[int]:
    columns = zip(dataset.values, dataset.codes, np.array(dataset.kinds) != "numeric", strict=True)
    return [at for at, column in enumerate(columns) if _is_key(*column, stretches)]


def rough_keys(ranks: np.ndarray) -> list[int]:
    """Those that it is nearly sorted by. They rise along the file, and scatter freely."""
    rows = len(ranks)
    course = of_length_one(legvander(np.linspace(-1, 1, rows), _COURSE_DEGREE)[:, 1:])
    memory = _memory(Projection.of(rows).extended(course).residuals(ranks))
    rise = abs(course[:, 0] @ ranks)
    is_key = (rise > ROUGHLY_IN_ORDER) & (memory < ROUGHLY_IN_ORDER)
    return [at for at in np.argsort(-rise, kind="stable").tolist() if is_key[at]][:_MOST_KEYS]


def _is_key(values: np.ndarray, codes: np.ndarray, has_levels: bool, stretches: int) -> bool:
    sizes, runs = np.bincount(codes), np.count_nonzero(np.diff(codes)) + 1
    # A column that is nearly constant is in few runs however the rows lie.
    if sizes.max() >= len(codes) - _FEW_VALUES:
        return False
    if has_levels or len(sizes) <= _FEW_VALUES:
        return bool(runs <= min(len(sizes) * stretches, len(codes) / 4))
    if not is_monotone(values):
        return False
    usual = np.median(steps := np.diff(values))
    return not (usual and np.mean(steps == usual) > IN_ORDER)


def is_monotone(values: np.ndarray) -> bool:
    steps = np.diff(values[~np.isnan(values)])
    return bool(max((steps > 0).sum(), (steps < 0).sum()) >= IN_ORDER * np.count_nonzero(steps))
