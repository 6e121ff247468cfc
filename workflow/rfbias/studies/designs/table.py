"""Real predictors, under their own target shuffled or one made from declared effects."""

from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np
from pydantic import Field, model_validator

from rfbias.errors import InputError
from rfbias.storage.keys import file_digest
from rfbias.studies.designs.base import Draw, Floats, Parameters, Rows, Shape
from rfbias.studies.designs.custom import outcome
from rfbias.studies.designs.custom_parameters import Effect, Spread
from rfbias.tables.dataset import Dataset
from rfbias.tables.options import ReadingOptions
from rfbias.tables.ranks import binned, dense, mid_ranks
from rfbias.validation import refusal, unknown_name, validate

MOST_ORDERED_LEVELS = 100
"""Numbers with more distinct values count as continuous."""
LINKED_SHARE, _LINK_BINS = 0.02, 10


class RealTable(Parameters):
    file: str = Field(description="a table in any format that the audit reads")
    target: str = Field(description="the table's own target column, which is no predictor")
    rows: Rows | None = None
    effects: dict[str, Effect] = Field(default={})
    noise: Spread = 1
    reading: dict[str, Any] = Field(default={})

    not_swept: ClassVar[tuple[str, ...]] = ("reading",)

    @model_validator(mode="after")
    def _check(self) -> Self:
        source = self._source()
        for name in self.effects:
            if name not in source.names:
                raise unknown_name("effects", name, source.names)
        if (self.rows or 0) > source.rows:
            raise refusal("rows", self.rows, f"at most the table's {source.rows:,}")
        if source.target.times is not None and not self.effects:
            raise InputError("A study cannot shuffle censored times. Remove reading.event.")
        return self

    def fingerprint(self) -> str:
        return "".join(_digest(path, _stamp(path)) for path in self._files())

    def shape(self) -> Shape:
        return replace(_shape(self._key()), rows=self.rows or self._source().rows)

    def draw(self, rng: np.random.Generator) -> Draw:
        source = self._source()
        data = source.take(np.sort(rng.permutation(source.rows)[: self.rows]))
        effects = {source.names.index(name): size for name, size in self.effects.items() if size}
        relevant = np.isin(np.arange(len(data.names)), list(effects))
        if self.effects:
            signal = np.zeros(data.rows)
            for variable, size in sorted(effects.items()):
                signal += size * _term(data.values[variable], data.kinds[variable])
            target = outcome(rng, signal, data.target.classes, self.noise)
        else:
            target = rng.permutation(data.target.values)
        linked = _linked(self._key(), tuple(sorted(effects)))
        return Draw(
            data.names, np.ascontiguousarray(data.values), target, relevant, linked, data.groups
        )

    def _options(self) -> ReadingOptions:
        return validate(ReadingOptions, self.reading | {"target": self.target}, "reading")

    def _files(self) -> list[Path]:
        return [Path(name).expanduser() for name in (self.file, self._options().join) if name]

    def _key(self) -> tuple[Any, ...]:
        return self._files()[0], self._options().model_dump_json(), *map(_stamp, self._files())

    def _source(self) -> Dataset:
        return _read(self._key())


def _stamp(path: Path) -> tuple[Any, ...]:
    """Tells this process when to read a file again. Reading explains a file that is missing."""
    return (path.resolve(), path.stat().st_mtime_ns, path.stat().st_size) if path.exists() else ()


@lru_cache(maxsize=16)
def _digest(path: Path, _: tuple[Any, ...]) -> str:
    return file_digest(path)


@lru_cache(maxsize=4)
def _read(key: tuple[Any, ...]) -> Dataset:
    # Imported late, so that other designs are planned without pandas.
    from rfbias.tables.reading import read_table

    return read_table(key[0], ReadingOptions.model_validate_json(key[1])).dataset


@lru_cache(maxsize=4)
def _shape(key: tuple[Any, ...]) -> Shape:
    size = _read(key).shape
    kinds = [
        "ordered" if kind == "numeric" and levels <= MOST_ORDERED_LEVELS else kind
        for kind, levels in zip(size.kinds, size.levels, strict=True)
    ]
    return replace(size, kinds=tuple(kinds))


def _term(values: Floats, kind: str) -> Floats:
    """What a unit of effect adds to the signal. Ranks keep an outlier from being all of it."""
    present, term = ~np.isnan(values), np.zeros(len(values))
    if not present.any():
        return term
    codes = dense(values[present])
    if kind == "categorical" or codes.max() < 2:
        term[present] = codes % 2 - 0.5
    else:
        ranks = mid_ranks(codes)
        term[present] = (ranks - ranks.mean()) / ranks.std()
    return term


@lru_cache(maxsize=16)
def _linked(key: tuple[Any, ...], true: tuple[int, ...]) -> np.ndarray:
    """The columns that explain a fair share of a true one's term. Nearly all explain a little."""
    data = _read(key)
    linked = np.zeros(len(data.names), bool)
    for term in (_term(data.values[variable], data.kinds[variable]) for variable in true):
        centred = term - term.mean()
        for variable, (values, kind) in enumerate(zip(data.values, data.kinds, strict=True)):
            codes = dense(values)
            codes = codes if kind == "categorical" else binned(codes, False, _LINK_BINS)
            between = (np.bincount(codes, centred) ** 2 / np.bincount(codes)).sum()
            by_chance = (codes.max() + 3 * np.sqrt(2 * codes.max())) / data.rows
            linked[variable] |= between > (LINKED_SHARE + by_chance) * (centred**2).sum()
    return linked
