"""Everything a study found, with look-ups by cell, for the figures and the page to share."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

import pandas as pd

from rfbias.inference.intervals import Estimate
from rfbias.measures.catalogue import Method
from rfbias.phrases import counted
from rfbias.presentation.wording import spelt_out
from rfbias.studies.config import Cell, Study
from rfbias.studies.designs.catalogue import Design, design_named
from rfbias.studies.methods import method_named
from rfbias.studies.scoring.cells import CELL_KEY, CellResults, failures, split_cells
from rfbias.studies.scoring.excess import ERROR_RATES, in_excess
from rfbias.studies.scoring.ranking import rank_measures
from rfbias.studies.scoring.variables import null_variables, true_variables

_Key = tuple[str, str, str]
_CELLS_KEPT = 16


@dataclass
class StudyResults:
    study: Study
    results: pd.DataFrame
    summary: pd.DataFrame
    scorecard: pd.DataFrame
    root_gains: pd.DataFrame | None
    seconds: list[float]
    """For each of the study's cells, the median of a fit."""

    def values(self, cell: Cell) -> CellResults:
        return self._recent(_key(cell))

    def trend(self, cell: Cell) -> dict[str, Any]:
        """The cell's row of the summary."""
        return self._trends[_key(cell)]

    def score(self, cell: Cell, name: str) -> Estimate:
        if name == "seconds":
            return Estimate(self._seconds[_key(cell)])
        return Estimate.from_columns(self.scores(cell), name)

    def scores(self, cell: Cell) -> dict[str, Any]:
        """The cell's row of the scorecard."""
        return self._scores[_key(cell)]

    @cached_property
    def true_variables(self) -> pd.DataFrame:
        return true_variables(self.results, self.study.alpha)

    @cached_property
    def null_variables(self) -> pd.DataFrame:
        return null_variables(self.results, self.study.alpha)

    def excess(self, cell: Cell) -> tuple[str, str, float]:
        """An error rate that is too high, the null variable that it is of if any, and its value."""
        return self._excesses.get(_key(cell), ("", "", 0))

    def first_failure(self, cell: Cell) -> str:
        row = failures(self.results.iloc[self._positions[_key(cell)]]).iloc[0]
        return f"At seed {row['seed']}: {row['failure']}"

    @cached_property
    def ranked(self) -> pd.DataFrame:
        return rank_measures(self.scorecard, self.study.alpha)

    @property
    def design(self) -> Design:
        return design_named(self.study.design)

    @property
    def seeds(self) -> str:
        return counted(self.study.seeds, "seed")

    @cached_property
    def _recent(self) -> Callable[[_Key], CellResults]:
        """Figures and sentences ask for the same few cells many times."""
        return lru_cache(_CELLS_KEPT)(
            lambda key: next(split_cells(self.results.iloc[self._positions[key]]))
        )

    @cached_property
    def _positions(self) -> dict[_Key, Any]:
        return self.results.groupby(CELL_KEY, observed=True, sort=False).indices

    @cached_property
    def _excesses(self) -> dict[_Key, tuple[str, str, float]]:
        """Later ones replace earlier ones, as they say more: a variable's most of all."""
        found = {}
        for table, rates in (
            (self.scorecard, ERROR_RATES),
            (self.null_variables, ("false_alarms",)),
        ):
            is_high = in_excess(table, rates, self.study.alpha)
            for name in reversed(rates):
                for key, row in _by_cell(table[is_high[name]].sort_values(name)).items():
                    found[key] = name, row.get("variable", ""), row[name]
        return found

    @cached_property
    def _seconds(self) -> dict[_Key, float]:
        return dict(zip(map(_key, self.study.cells), self.seconds, strict=True))

    @cached_property
    def _trends(self) -> dict[_Key, dict[str, Any]]:
        return _by_cell(self.summary)

    @cached_property
    def _scores(self) -> dict[_Key, dict[str, Any]]:
        return _by_cell(self.scorecard)


def measure(importance: str) -> Method:
    return method_named(importance)


def measure_in_sentence(importance: str) -> str:
    """Its label, in lower case unless it is a name or an acronym."""
    label = measure(importance).label
    if importance == "adds":
        return "the test of adding"
    is_name = not label[1:].split()[0].islower() or importance == "gini" or label == importance
    return label if is_name else label[0].lower() + label[1:]


def abbreviations(cells: Iterable[Cell]) -> str:
    return spelt_out(measure(cell.importance).label for cell in cells)


def describe(cell: Cell) -> str:
    setting = f", {cell.setting_read}" if cell.setting_read else ""
    return f"{measure(cell.importance).label}, {cell.encoding} encoding{setting}"


def grouped(cells: Iterable[Cell], attribute: str) -> dict[str, list[Cell]]:
    """Cells by their setting, encoding or importance, in the study's order."""
    groups: dict[str, list[Cell]] = {}
    for cell in cells:
        groups.setdefault(getattr(cell, attribute), []).append(cell)
    return groups


def grouped_without(cells: Iterable[Cell], axis: str) -> dict[str, list[Cell]]:
    """Cells by what is left of their setting once one axis is drawn inside a panel."""
    groups: dict[str, list[Cell]] = {}
    for cell in cells:
        rest = (part for part in cell.setting.split(", ") if not part.startswith(f"{axis}="))
        groups.setdefault(", ".join(rest), []).append(cell)
    return groups


def _key(cell: Cell) -> _Key:
    return cell.setting, cell.encoding, cell.importance


def _by_cell(table: pd.DataFrame) -> dict[_Key, dict[str, Any]]:
    rows = table.to_dict("records")
    return {(row["setting"], row["encoding"], row["importance"]): row for row in rows}
