"""Each candidate is declared on trial, and kept if the mixed model gives it a share of variance."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits
lazy from scipy.spatial import KDTree

from rfbias.errors import InputError
from rfbias.inference.dependence.copies import made_from_others
from rfbias.inference.dependence.linkage import SAME_THING, near_copies
from rfbias.inference.dependence.order import MATERIAL, inflation, rough_keys, sort_keys
from rfbias.inference.dependence.ranks import ranks_of
from rfbias.inference.dependence.subjects import COLUMN_LEVEL, are_years, candidates
from rfbias.inference.residual.mixed_model import evidence, mixed_model
from rfbias.inference.residual.problem import Problem
from rfbias.inference.residual.random_effects import RandomEffect, Source
from rfbias.tables.blocks import are_few
from rfbias.tables.canonical import canonical, in_order_of_content, rows_by_content
from rfbias.tables.dataset import Dataset, Sign
from rfbias.tables.places import as_places, coordinate_pairs
from rfbias.tables.sampling import stratified_sample

IF_NAMED, IF_GUESSED = 2.71, 9.55
"""Likelihood-ratio statistics for a variance at the levels 0.05 and 0.001 (Self and Liang 1987)."""
MOST_ROWS, MOST_CELLS = 20_000, 400_000
_FEWEST_ROWS, _MOST_TRIED, _FEWEST_DATES, _SURELY = 20, 2, 10, 4


def with_found_structure(dataset: Dataset) -> tuple[np.ndarray, Dataset]:
    """The rows that are kept, and the data as if what was found had been declared."""
    kept = np.arange(dataset.rows)
    if dataset.independent or dataset.rows < _FEWEST_ROWS:
        return kept, dataset
    ranked = _Ranked()
    with threadpool_limits(1):
        if dataset.groups is None:
            dataset = _with_subjects(dataset, *ranked.of(dataset))
        if not dataset.has_structure:
            kept = np.flatnonzero(~made_from_others(dataset))
            if _FEWEST_ROWS <= len(kept) < dataset.rows:
                sign = Sign("copies", number=dataset.rows - len(kept))
                dataset = _declared(dataset.take(kept), sign)
            else:
                kept = np.arange(dataset.rows)
        if dataset.places is None:
            dataset = next(_with_places(dataset), dataset)
        if dataset.time is None:
            dataset = next(_with_dates(dataset, ranked.of(dataset)[0]), dataset)
        # A file of many subjects is sorted by them, and their course is allowed for already.
        # But a prefix may be a period, as in 1970-Q1.
        has_many = dataset.groups is not None and not are_few(dataset.groups)
        has_many &= dataset.prefixes.keys().isdisjoint(n for s in dataset.signs for n in s.columns)
        if dataset.groups is None:
            dataset = _with_near_copies(dataset, *ranked.of(dataset))
        if dataset.time is None and dataset.places is None and not has_many:
            dataset = _with_order(dataset, *ranked.of(dataset))
    return kept, dataset


class _Ranked:
    """The data in canonical order, and its ranks. They are kept until something is found."""

    _last: Dataset | None = None

    def of(self, dataset: Dataset) -> tuple[Dataset, np.ndarray]:
        if dataset is not self._last:
            self._last, ordered = dataset, canonical(dataset)
            self._found = ordered, ranks_of(ordered)
        return self._found


def _with_subjects(dataset: Dataset, ordered: Dataset, ranks: np.ndarray) -> Dataset:
    """There may be two levels of them, such as pupils and schools, or subjects and items."""
    for groupings, count, is_named in candidates(ordered, ranks):
        columns, earlier = tuple(groupings), dataset.groupings
        if len(earlier) > 1 or (earlier and columns[1:]):
            continue
        sign = Sign("subjects", columns, count)
        grouped = dataset.grouped_by({**earlier, **groupings})
        if (declared := _declared(grouped, sign)) is grouped:
            continue
        # A number with an effect also makes equal values alike, but smoothly, so it stays in.
        is_number = not is_named and ordered.kinds[ordered.names.index(columns[0])] == "numeric"
        column = columns[0] if earlier else ""
        if _is_shown(grouped if is_number else declared, "groups", is_named, column):
            dataset = declared
    return dataset


def _with_near_copies(dataset: Dataset, ordered: Dataset, ranks: np.ndarray) -> Dataset:
    codes = near_copies(ordered, ranks)
    if codes is None or not _is_shown(replace(dataset, groups=codes), "groups"):
        return dataset
    return _declared(dataset, Sign("near copies", number=int(codes.max()) + 1), groups=codes)


def _with_places(dataset: Dataset) -> Iterator[Dataset]:
    kinds = zip(dataset.names, dataset.kinds, strict=True)
    numbers = [name for name, kind in kinds if kind == "numeric" and name not in dataset.adjusted]
    for pair in coordinate_pairs(sorted(numbers))[:_MOST_TRIED]:
        axes = list(map(dataset.names.index, pair))
        try:
            places = as_places(pair, dataset.values[axes])
        except InputError:
            continue
        declared = _declared(dataset, Sign("places", pair), places=places)
        if max(map(len, pair)) > 1:
            is_shown = _is_shown(declared, "places", is_named=True)
        else:
            # A plain x and y may be any two measurements, so they stay in, with their own effects.
            on_trial = replace(dataset, places=places)
            is_shown = _make_a_map(on_trial, axes) and _is_shown(on_trial, "places")
        if is_shown:
            yield declared


def _make_a_map(dataset: Dataset, axes: list[int]) -> bool:
    """They span a plane, on which some other column resembles its nearest neighbour."""
    ranks = ranks_of(dataset := dataset.take(rows_by_content(dataset)))
    assert dataset.places is not None
    nearest = KDTree(dataset.places.T).query(dataset.places.T, 2)[1]
    other = np.where(nearest[:, 0] == np.arange(dataset.rows), nearest[:, 1], nearest[:, 0])
    alike = np.delete(np.vecdot(ranks.T, ranks[other].T), axes).max(initial=0)
    is_plane = abs(ranks[:, axes[0]] @ ranks[:, axes[1]]) < SAME_THING
    return bool(is_plane and alike > _SURELY / np.sqrt(dataset.rows))


def _with_dates(dataset: Dataset, ordered: Dataset) -> Iterator[Dataset]:
    years = [n for n, x in zip(ordered.names, ordered.values, strict=True) if are_years(n, x)]
    for name in [n for n in (*ordered.dates, *years) if n not in dataset.adjusted][:_MOST_TRIED]:
        dates = dataset.values[dataset.names.index(name)]
        is_time = not np.isnan(dates).any() and len(np.unique(dates)) >= _FEWEST_DATES
        if is_time and _is_shown(replace(dataset, time=dates), "time"):
            yield _declared(dataset, Sign("dates", (name,)), time=dates)


def _with_order(dataset: Dataset, ordered: Dataset, ranks: np.ndarray) -> Dataset:
    if inflation(ordered, ranks, COLUMN_LEVEL / len(ordered.names)).max() < MATERIAL:
        return dataset
    in_file = np.arange(dataset.rows, dtype=float)
    keys = [ordered.names[key] for key in (*sort_keys(ordered)[0], *rough_keys(ranks))]
    held = tuple(sorted({*dataset.adjusted, *keys}))
    if not _is_shown(replace(dataset, time=in_file, adjusted=held), "time"):
        return dataset
    return _declared(dataset, Sign("order"), time=in_file)


def _declared(dataset: Dataset, sign: Sign, **structure: Any) -> Dataset:
    """Without the sign's columns. Unchanged, if that would leave none to test."""
    kept = [at for at, name in enumerate(dataset.names) if name not in sign.columns]
    if len(kept) == len(dataset.adjusted):
        return dataset
    return replace(dataset.with_variables(kept), signs=(*dataset.signs, sign), **structure)


def _is_shown(dataset: Dataset, source: Source, is_named: bool = False, column: str = "") -> bool:
    """In the residuals. Where a name leaves little doubt, the target's own covariance will do."""
    most = int(np.clip(MOST_CELLS // len(dataset.names), 2000, MOST_ROWS))
    sample = in_order_of_content(stratified_sample(dataset, most))
    problem = Problem.of(sample)
    if source == "groups" and not column and problem.rows.are_known_by_design:
        return True
    # Many groups are the sandwich's units, which allows for any course within them.
    is_covered = dataset.groups is not None and not are_few(dataset.groups)

    def is_asked(effect: RandomEffect) -> bool:
        is_own = effect.source == source and column in ("", effect.column)
        return is_own and not (effect.is_nested and is_covered)

    search, marginal = mixed_model(problem, 1)
    if is_named:
        return any(evidence(each, is_asked) >= IF_NAMED for each in (marginal, search.best))
    return evidence(search.best, is_asked) >= IF_GUESSED
