"""Column names: making them unique, and finding the one a user means."""

import difflib
import unicodedata

from rfbias.errors import InputError
from rfbias.phrases import listed


def fold(text: str) -> str:
    """Text without the differences in case, spacing and accent encoding that people overlook."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def unique_names(names: list[str]) -> tuple[list[str], list[str]]:
    """Name the unnamed and number the repeated. Returns the names, and a fact if any repeat."""
    reserved = set(names)
    unique: dict[str, None] = {}
    renamed = []
    for position, name in enumerate(names, start=1):
        stem = candidate = name or f"column{position}"
        copy = 1
        while candidate in unique or (candidate != name and candidate in reserved):
            copy += 1
            candidate = f"{stem}_{copy}"
        unique[candidate] = None
        if name and candidate != name:
            renamed.append(candidate)
    return list(unique), [f"Repeated names were numbered: {listed(renamed)}."] if renamed else []


def as_position(wanted: str, columns: int) -> int | None:
    if fold(wanted) == "last":
        return columns - 1
    return int(wanted) - 1 if wanted.isdecimal() and 1 <= int(wanted) <= columns else None


def find_sheet(wanted: str, names: list[str]) -> str:
    """A sheet of a workbook, or a table of an R file, by its name or position."""
    named = (at for at, name in enumerate(names) if fold(name) == fold(wanted))
    position = next(named, as_position(wanted, len(names)))
    if position is None:
        raise InputError(f"There is no --sheet {wanted!r}, only {listed(names, 20)}.")
    return names[position]


def samples_in_columns(target: str) -> InputError:
    return InputError(
        f"{target!r} names a row of this file, not a column. "
        "If the samples are in columns, add --transpose; if not, give the --header line."
    )


def find_column(wanted: str, names: list[str], option: str) -> int:
    """Match the exact name, else the name in any letter case, else a position or 'last'."""
    if wanted in names:
        return names.index(wanted)
    if not wanted:
        raise InputError(f"Name a column with {option}. The columns are {listed(names, 20)}.")
    folded = [fold(name) for name in names]
    if folded.count(fold(wanted)) == 1:
        return folded.index(fold(wanted))
    if (position := as_position(wanted, len(names))) is not None:
        return position
    close = difflib.get_close_matches(fold(wanted), folded)
    near = [name for name, key in zip(names, folded, strict=True) if key in close]
    hint = (
        f"Did you mean {listed(near)}?"
        if near
        else f"The columns are {listed(names, 20)}. A position from 1, or 'last', also works."
    )
    raise InputError(f"There is no column {wanted!r} (given as {option}). {hint}")
