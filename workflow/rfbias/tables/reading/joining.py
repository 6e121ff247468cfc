"""Adding the columns of a second table, matched on sample names."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rfbias.errors import InputError
from rfbias.phrases import counted, listed
from rfbias.tables.frames import Variable, number_text
from rfbias.tables.options import ReadingOptions
from rfbias.tables.reading.files import open_source
from rfbias.tables.reading.grid import Grid
from rfbias.tables.reading.names import fold, unique_names
from rfbias.tables.reading.source import Request, Source
from rfbias.tables.reading.typed import TypedSource

_OF_THE_MAIN_FILE = {"transpose": False, "header": "auto", "separator": "auto", "sheet": ""}


@dataclass
class Joined:
    names: list[str]
    facts: list[str]
    row_names: int | None
    main: Source
    other: Source
    other_name: str
    added: list[int]
    """The other table's columns that follow the main table's."""
    partners: NDArray[np.intp]
    """For each row of the main table its row in the other, or -1."""

    @property
    def rows(self) -> int:
        return self.main.rows

    def read(
        self, position: int, rows: NDArray[np.intp], request: Request, options: ReadingOptions
    ) -> Variable:
        if position < len(self.main.names):
            return self.main.read(position, rows, request, options)
        partners = self.partners[rows]
        position = self.added[position - len(self.main.names)]
        try:
            variable = self.other.read(position, partners[partners >= 0], request, options)
        except InputError as error:
            raise InputError(f"In {self.other_name}: {error}") from None
        values = np.full(len(rows), np.nan)
        values[partners >= 0] = variable.values
        return replace(variable, values=values)

    def locate(self, row: int) -> str:
        return self.main.locate(row)


def join(main: Grid | TypedSource, path: Path, options: ReadingOptions) -> Joined:
    try:
        other = open_source(path, options.model_copy(update=_OF_THE_MAIN_FILE))
    except InputError as error:
        raise InputError(f"In {path.name} (--join): {error}") from None
    main_key, other_key = _keys(main, other, options.transpose)
    ours, theirs = column_text(main, main_key), column_text(other, other_key)
    pair = f"{main.names[main_key]!r} with {other.names[other_key]!r} of {path.name}"
    named = theirs[theirs != ""]
    if not ours.isin(named).any():
        is_turned = named.isin(main.names).any()
        raise InputError(
            f"--join found no sample in both tables, comparing {pair}: {listed(list(ours), 3)} "
            f"against {listed(list(theirs), 3)}. "
            + (
                "The main file has its samples in columns: add --transpose."
                if is_turned
                else "Put the sample names in the first column of each, spelled alike."
            )
        )
    if repeated := list(named[named.duplicated() & named.isin(ours)].unique()):
        raise InputError(
            f"{path.name} has several rows for {listed(repeated)} in {other.names[other_key]!r}, "
            "so --join cannot tell which to use. Keep one row for each sample."
        )
    row_of = dict(zip(named, named.index, strict=True))
    partners = np.array([row_of.get(name, -1) for name in ours], np.intp)

    added = [at for at in range(len(other.names)) if at not in (other_key, other.row_names)]
    names, renamings = unique_names([*main.names, *(other.names[at] for at in added)])
    # Options for one column, such as --missing, go by the name that the user sees.
    for at, name in zip(added, names[len(main.names) :], strict=True):
        other.names[at] = name
    facts = [
        *main.facts,
        f"Matched {counted(int((partners >= 0).sum()), 'row')}, comparing {pair} (--join).",
        *_mismatches(ours, named, path.name),
        *(f"In {path.name}: {fact}" for fact in other.facts),
        *renamings,
    ]
    row_names = main_key if main.row_names is None and ours.is_unique else main.row_names
    return Joined(names, facts, row_names, main, other, path.name, added, partners)


def column_text(source: Grid | TypedSource, position: int) -> pd.Series:
    if isinstance(source, Grid):
        return pd.Series(source.columns[position].to_pylist(), dtype=object)
    values = pd.Series(source.arrays[position]).astype(object).dropna()
    texts = [number_text(one) if isinstance(one, float) else str(one).strip() for one in values]
    return pd.Series(texts, values.index, object).reindex(range(source.rows), fill_value="")


def _keys(
    main: Grid | TypedSource, other: Grid | TypedSource, is_transposed: bool
) -> tuple[int, int]:
    """The column of sample names in each table."""
    main_key = 0 if is_transposed else _first_key(main, other)
    other_key = _first_key(other, main)
    ours, theirs = list(map(fold, main.names)), list(map(fold, other.names))
    if other_key != other.row_names and theirs[other_key] in ours:
        return ours.index(theirs[other_key]), other_key
    if main_key != main.row_names and ours[main_key] in theirs:
        return main_key, theirs.index(ours[main_key])
    # Two unrelated columns of numbers match by chance, and row numbers always do.
    if not is_transposed and _are_numbers(main, main_key) and _are_numbers(other, other_key):
        raise InputError(
            f"--join cannot tell whether the numbers in {main.names[main_key]!r} and "
            f"{other.names[other_key]!r} name the same samples. If they do, give both columns "
            "the same name; if not, put the sample names in the first column of each table."
        )
    return main_key, other_key


def _first_key(source: Grid | TypedSource, partner: Source) -> int:
    """The first column, unless that only numbers the rows and the second names them."""
    if source.row_names != 0 or len(source.names) < 2 or not _are_numbers(source, 0):
        return 0
    is_text = not _are_numbers(source, 1) and column_text(source, 1).is_unique
    return int(is_text or fold(source.names[1]) in map(fold, partner.names))


def _are_numbers(source: Grid | TypedSource, position: int) -> bool:
    return bool(column_text(source, position).str.fullmatch(r"[-\d.,]*").all())


def _mismatches(ours: pd.Series, theirs: pd.Series, name: str) -> list[str]:
    return [
        f"{what}: {listed(list(samples))}."
        for samples, what in (
            (ours[~ours.isin(theirs)], f"Not in {name}, so its columns are missing for them"),
            (theirs[~theirs.isin(ours)], f"Only in {name}, and so left out"),
            (
                ours[ours.duplicated() & ours.isin(theirs)].unique(),
                f"On several rows, which share one row of {name} (--group keeps them together)",
            ),
        )
        if len(samples)
    ]
