"""Measures that are read off one forest, which several can share."""

import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from rfbias.forest.columns import Columns, with_shadows
from rfbias.forest.forest import Batch, Forest
from rfbias.forest.settings import ForestSettings
from rfbias.streams import stream
from rfbias.tables.dataset import Dataset


@dataclass(frozen=True)
class TreeMeasure:
    collect: Callable[[Batch], np.ndarray]
    """What to sum over batches of trees."""
    finish: Callable[[np.ndarray, int], np.ndarray] = np.divide
    """From that sum and the number of trees to a value per variable."""
    out_of_bag: bool = True
    shadows: bool = False
    """Whether the forest also draws from a permuted copy of every column."""

    def __call__(self, *arguments: Any) -> np.ndarray:
        return compute([self], *arguments)[0]


def compute(
    measures: list[Callable[..., np.ndarray]],
    dataset: Dataset,
    columns: Columns,
    settings: ForestSettings,
    seed: int,
    threads: int = 1,
    for_others: dict[Any, float] | None = None,
) -> list[np.ndarray]:
    """A value per variable from each. Measures that can share a forest do.

    `for_others` is told, for each of those, the seconds that only the others needed.
    """
    values = {}
    forests: dict[bool, list[TreeMeasure]] = {}
    for measure in measures:
        if isinstance(measure, TreeMeasure):
            forests.setdefault(measure.shadows, []).append(measure)
        else:
            values[measure] = measure(dataset, columns, settings, seed, threads)
    for shadows, sharing in forests.items():
        routed = any(measure.out_of_bag for measure in sharing)
        forest = Forest(dataset, len(columns.info), settings, seed, routed)
        drawn = columns
        if shadows:
            drawn = with_shadows(columns, stream(seed, "shadows").permutation(dataset.rows))
        for measure, found, seconds in _read_forest(forest, drawn, sharing, threads):
            values[measure] = found
            if for_others is not None:
                for_others[measure] = seconds
    return [values[measure] for measure in measures]


def _read_forest(
    forest: Forest, columns: Columns, measures: list[TreeMeasure], threads: int
) -> Iterator[tuple[TreeMeasure, np.ndarray, float]]:
    collectors = list(dict.fromkeys(measure.collect for measure in measures))

    def read(batch: Batch) -> list[np.ndarray]:
        found, times = [], [time.thread_time()]
        for collect in collectors:
            found.append(collect(batch))
            times.append(time.thread_time())
        return [*found, np.diff(times) / threads]

    *totals, seconds = forest.total(columns, read, threads)
    for measure in measures:
        at = collectors.index(measure.collect)
        yield measure, measure.finish(totals[at], forest.trees), seconds.sum() - seconds[at]
