"""Codes with value labels, as SPSS, Stata and R's haven store them."""

from collections import Counter
from typing import Any

import pandas as pd

from rfbias.errors import InputError
from rfbias.phrases import listed
from rfbias.tables.frames import number_text
from rfbias.tables.options import ReadingOptions
from rfbias.tables.reading.names import find_column, unique_names
from rfbias.tables.reading.typed import TypedSource


def typed_source(
    kind: str,
    columns: list[tuple[str, Any]],
    options: ReadingOptions,
    labels: dict[str, dict[Any, str]],
    ordinal: frozenset[str] = frozenset(),
) -> TypedSource:
    """`labels` holds the label of each code, for the columns that have any."""
    if not columns:
        raise InputError("The file is empty.")
    names, renamings = unique_names([name for name, _ in columns])
    arrays, coded, measured = [], [], []
    for name, (_, values) in zip(names, columns, strict=True):
        column = pd.Series(values)
        if name in labels and not _is_wanted_as_numbers(name, names, options):
            # Once labelled, the codes are gone, and --missing 9 would find nothing.
            texts = column.map(_text, na_action="ignore")
            declared = [token.removeprefix(f"{name}=") for token in options.missing]
            codes = column.mask(texts.isin(declared))
            if codes.dropna().isin(list(labels[name])).all() or column.dtype.kind == "O":
                column = _levels(codes, labels[name], name in ordinal)
                coded.append(name)
            else:
                measured.append(name)
        arrays.append(column.array)
    facts = [f"The file was read as {kind}, with its own column types (--categorical, --numeric)."]
    if coded:
        facts.append(f"Value labels are the levels of {listed(coded)} (--numeric reads the codes).")
    if measured:
        facts.append(
            f"Only some values of {listed(measured)} have labels, so the numbers were kept "
            "(--categorical, --missing)."
        )
    return TypedSource(names, arrays, facts + renamings)


def _is_wanted_as_numbers(name: str, names: list[str], options: ReadingOptions) -> bool:
    return any(names[find_column(wanted, names, "--numeric")] == name for wanted in options.numeric)


def _levels(column: pd.Series, labels: dict[Any, str], ordered: bool) -> pd.Series:
    codes, present = pd.factorize(column, sort=True)
    levels = [labels.get(code) or _text(code) for code in present]
    uses = Counter(levels)
    levels = [
        level if uses[level] == 1 else f"{level} ({_text(code)})"
        for level, code in zip(levels, present, strict=True)
    ]
    return pd.Series(pd.Categorical.from_codes(codes, levels, ordered))


def _text(code: Any) -> str:
    return code if isinstance(code, str) else number_text(float(code))
