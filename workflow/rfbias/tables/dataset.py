"""The in-memory data set that simulations and users' tables both become."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, reduce
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rfbias.errors import InputError
from rfbias.tables.ranks import dense, in_parts
from rfbias.tables.target import Target

Kind = Literal["numeric", "ordered", "categorical"]
Encoding = Literal["integer", "factor", "onehot", "target", "target_crossfit"]
ENCODINGS: tuple[Encoding, ...] = ("integer", "factor", "onehot")
"""Those that do not look at the target."""
TARGET_ENCODINGS: tuple[Encoding, ...] = ("target", "target_crossfit")

MIN_GROUPS = 5
MAX_ROWS = 2_000_000
MAX_VARIABLES = 50_000
MAX_CELLS = 100_000_000
MAX_CLASSES = 256
MAX_FILE_BYTES = 2_000_000_000


class Sign(NamedTuple):
    """Something that ties rows together, which was found and not declared."""

    kind: Literal["copies", "subjects", "near copies", "places", "dates", "order"]
    columns: tuple[str, ...] = ()
    number: int = 0
    """Of the copies that were left out, or of the groups."""


@dataclass(frozen=True)
class Dataset:
    names: tuple[str, ...]
    kinds: tuple[Kind, ...]
    values: NDArray[np.float64]
    """Variables by rows. Levels are the codes 0, 1, ...; a missing value is NaN."""
    target: Target
    groups: NDArray[np.int64] | None = None
    """Codes 0, 1, ... of the subjects or sites whose rows stay together."""
    time: NDArray[np.float64] | None = None
    """The rows are a series in this order, or one for each group."""
    independent: bool = False
    """The user says that the rows are, whatever they look like."""
    adjusted: tuple[str, ...] = ()
    """The variables that every question holds fixed."""
    dates: tuple[str, ...] = ()
    places: NDArray[np.float64] | None = None
    """Axes by rows, in which distance is Euclidean: two for a map, three for the globe."""
    prefixes: Mapping[str, NDArray[np.int64]] = field(default_factory=dict)
    """By the name of a column of row labels, codes of what they start with: rat12 in rat12-1."""
    signs: tuple[Sign, ...] = ()
    groupings: Mapping[str, NDArray[np.int64]] = field(default_factory=dict)
    """The codes of each column that `groups` come from, such as school and pupil."""

    def grouped_by(self, groupings: Mapping[str, NDArray[np.int64]]) -> Dataset:
        """Their combinations are the groups, unless they cross and leave about a row in each."""
        groupings = dict(sorted(groupings.items()))
        groups = reduce(lambda a, b: dense(a * self.rows + b), groupings.values())
        repeated = [each for each in (groups, *groupings.values()) if has_repeats(each)]
        return replace(self, groups=max(repeated, key=np.max, default=groups), groupings=groupings)

    def with_variables(self, variables: list[int]) -> Dataset:
        names = tuple(self.names[at] for at in variables)
        return replace(
            self,
            names=names,
            kinds=tuple(self.kinds[at] for at in variables),
            values=self.values[variables],
            dates=tuple(name for name in names if name in self.dates),
        )

    @property
    def has_structure(self) -> bool:
        return any(each is not None for each in (self.groups, self.time, self.places))

    @property
    def without_file_order(self) -> Dataset:
        """Itself, unless that order was taken for time."""
        return replace(self, time=None) if Sign("order") in self.signs else self

    @property
    def as_independent(self) -> Dataset:
        return replace(self, groups=None, groupings={}, time=None, places=None)

    def take(self, rows: np.ndarray) -> Dataset:
        return replace(
            self,
            values=self.values[:, rows],
            target=self.target.take(rows),
            groups=None if self.groups is None else dense(self.groups[rows]),
            time=None if self.time is None else self.time[rows],
            places=None if self.places is None else self.places[:, rows],
            groupings={name: dense(codes[rows]) for name, codes in self.groupings.items()},
            prefixes={name: dense(codes[rows]) for name, codes in self.prefixes.items()},
        )

    @property
    def rows(self) -> int:
        return len(self.target.values)

    @cached_property
    def codes(self) -> NDArray[np.int32]:
        """The dense ranks of each variable's values."""
        return in_parts(dense, self.values, np.int32)

    def knowing(self, codes: NDArray[np.int32]) -> Dataset:
        """Itself, spared the sorting that `codes` would take."""
        vars(self)["codes"] = codes
        return self

    @property
    def shape(self) -> Shape:
        levels = tuple((self.codes.max(axis=1) + 1).tolist())
        return Shape(self.rows, self.kinds, levels, self.target.classes)


@dataclass(frozen=True)
class Shape:
    """The size of a data set, for checking and planning without its values."""

    rows: int
    kinds: tuple[Kind, ...]
    levels: tuple[int, ...]
    """Nominal levels per variable; the row count for a continuous one."""
    classes: int
    """0 for a target of numbers."""

    def columns(self, encoding: str) -> int:
        if encoding != "onehot":
            return len(self.kinds)
        pairs = zip(self.kinds, self.levels, strict=True)
        return sum(levels if kind == "categorical" else 1 for kind, levels in pairs)


def has_repeats(codes: np.ndarray) -> bool:
    """Whether enough rows share a code for the codes to be groups."""
    return bool(codes.max() + 1 <= len(codes) / 1.2)


def check_size(rows: int, variables: int, classes: int = 0) -> None:
    """Refuse data past the stated limits."""
    for count, limit, unit in (
        (rows, MAX_ROWS, "rows"),
        (variables, MAX_VARIABLES, "columns"),
        (rows * variables, MAX_CELLS, "cells (rows x columns)"),
        (classes, MAX_CLASSES, "classes in the target"),
    ):
        if count > limit:
            raise InputError(f"The data has {count:,} {unit}; the limit is {limit:,}.")


def check_file(path: Path) -> None:
    if not path.is_file():
        raise InputError(f"There is no file {path}." + (" It is a folder." * path.is_dir()))
    if path.stat().st_size > MAX_FILE_BYTES:
        raise InputError(f"{path.name} is over the limit of {MAX_FILE_BYTES / 1e9:g} GB.")
