"""What a method needs: settings that fit the data, and rough time and memory for sizing jobs."""

import math
from dataclasses import dataclass

from rfbias.forest.settings import ForestSettings
from rfbias.measures.catalogue import MEASURES, Method
from rfbias.tables.dataset import Shape
from rfbias.validation import refusal

LOCAL_JOB_SECONDS = 8
CLUSTER_JOB_SECONDS = 600

_SECONDS_PER_VISIT = 7e-10
"""For one row, one drawn column and one level of the tree."""
_SECONDS_PER_CALL = 5e-4
_SORTING = 2.5
_START_UP_SECONDS = 120
"""Imports and compilation, on a slow node."""
_START_UP_MB = 700
_BYTES_PER_CELL = 32
_BYTES_PER_ROW_AND_THREAD = 400
_KEPT_BYTES_PER_CELL = 8
_KEPT_BYTES_PER_ROW_AND_TREE = 100
_SLOW_NODE = 4


@dataclass(frozen=True)
class Cost:
    seconds: float
    megabytes: float

    def minutes(self, attempt: int) -> int:
        """The time to ask for. Each retry doubles it."""
        return math.ceil((_START_UP_SECONDS + _SLOW_NODE * self.seconds) / 60) << attempt - 1

    def memory(self, attempt: int) -> int:
        return math.ceil(_START_UP_MB + self.megabytes) << attempt - 1


def job_seconds(asked: float | None, on_cluster: bool) -> float:
    return asked or (CLUSTER_JOB_SECONDS if on_cluster else LOCAL_JOB_SECONDS)


def forest_cost(
    shape: Shape,
    encoding: str,
    settings: ForestSettings,
    threads: int = 1,
    method: Method = MEASURES["gini"],
) -> Cost:
    columns, variables = shape.columns(encoding), len(shape.levels)
    sorted_share = sum(levels > 64 for levels in shape.levels) / variables
    slowdown = (1 + _SORTING * sorted_share) * (1.5 if shape.classes != 2 else 1)
    row_bytes = _BYTES_PER_CELL * variables + _BYTES_PER_ROW_AND_THREAD * threads
    if method.keeps_trees:
        row_bytes += _KEPT_BYTES_PER_CELL * columns + _KEPT_BYTES_PER_ROW_AND_TREE * settings.trees
        # Such a forest sorts every column, and takes as long on indicators as on codes.
        slowdown, columns = 1, variables
    visits = (
        shape.rows * math.log2(shape.rows) * (settings.mtry_for(columns, shape.classes > 0) + 1)
    )
    seconds = _SECONDS_PER_CALL + _SECONDS_PER_VISIT * visits * slowdown * settings.trees
    return Cost(max(seconds * method.cost, method.least_seconds), row_bytes * shape.rows / 1e6)


def check_settings(
    settings: ForestSettings, methods: dict[str, Method], rows: int, columns: int, noun: str
) -> None:
    if (settings.mtry or 1) > columns:
        allowed = f"1 to {columns:,}, the number of columns under the encoding"
        raise refusal("mtry", settings.mtry, allowed, noun)
    for name, method in methods.items():
        if method.needs_out_of_bag and not settings.replace and settings.draws_from(rows) >= rows:
            allowed = f"with replace false, a share that leaves out-of-bag rows for {name}"
            raise refusal("sample_fraction", settings.sample_fraction, allowed, noun)
