"""Which tables and figures a study gets. The Snakefile reads this, so it imports nothing heavy."""

import re
from dataclasses import dataclass
from itertools import starmap

from rfbias.studies.config import Cell, Study, distinct
from rfbias.studies.designs.catalogue import design_named

_TABLES = ("summary", "scorecard", "comparisons", "true_variables", "null_variables", "failures")
TABLE_FILES = ["importances.parquet", *(f"{name}.csv" for name in _TABLES)]
LATEX_FILES = ["scorecard.tex", "summary.tex", "variables.tex"]
_OVERVIEW = "rfbias.studies.report.distributions:overview_figure"
_CELL = "rfbias.studies.report.distributions:cell_figure"
_ONEHOT = "rfbias.studies.report.distributions:onehot_figure"
_SCORECARD = "rfbias.studies.report.score_figures:scorecard_figure"
_TESTS = "rfbias.studies.report.score_figures:tests_figure"
_QUANTILES = "rfbias.studies.report.quantiles:null_p_values_figure"
_LONGEST_STEM = 120


@dataclass(frozen=True)
class PlannedFigure:
    painter: str
    cells: list[Cell]

    @property
    def kind(self) -> str:
        return self.painter.partition(":")[2].removesuffix("_figure")


def plan_figures(study: Study) -> dict[str, PlannedFigure]:
    """Every figure by file name."""
    cells, design = list(study.cells), design_named(study.design)
    tests = [cell for cell in cells if cell.method.is_test]
    # Over a sweep, boxes of p-values would be many, and say less than the curves.
    is_swept = len({cell.setting_read for cell in tests}) > 1
    boxed = [cell for cell in cells if not (is_swept and cell.method.is_test)]
    whole = (
        (_OVERVIEW, boxed), (_SCORECARD, cells), (design.figure, cells), (_TESTS, tests),
        (_QUANTILES, tests),
    )  # fmt: skip
    figures = [(one.kind, one) for one in starmap(PlannedFigure, filter(all, whole))]
    for cell in distinct(boxed):
        stem = f"{cell.importance}_{cell.encoding}_{cell.setting_read}"
        figures.append((stem, PlannedFigure(_CELL, [cell])))
        if cell.encoding == "onehot" and cell.method.sums_columns and not design.equal_levels:
            stem = f"{cell.importance}_onehot_per_column_{cell.setting_read}"
            figures.append((stem, PlannedFigure(_ONEHOT, [cell])))

    planned: dict[str, PlannedFigure] = {}
    for stem, figure in figures:
        stem = re.sub(r"[^a-z0-9.-]+", "_", stem.lower().replace("=", "-"))
        stem = stem[:_LONGEST_STEM].strip("_.")
        name, repeat = f"{stem}.{study.plot.format}", 1
        while name in planned:
            repeat += 1
            name = f"{stem}_{repeat}.{study.plot.format}"
        planned[name] = figure
    return planned
