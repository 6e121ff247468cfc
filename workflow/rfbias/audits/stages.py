"""The audit's stages. The runner and the Snakemake rules are both made from this one table.

A stage is f(inquiry, found, **arguments), with `found` from the stages that it needs. It returns
named arrays with an entry per variable. It sees no option but its arguments, which are its key.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from rfbias.audits.config import AnalysisOptions
from rfbias.forest.settings import ForestSettings
from rfbias.inference.catalogue import TESTS
from rfbias.inference.sizes import most_tested_rows, predicting_trees
from rfbias.measures.needs import forest_cost
from rfbias.tables.dataset import Shape

FEWEST_REFITS = 999
_DRAWS_PER_VARIABLE = 30
"""Enough for a lone discovery to survive adjustment at 5%, with a margin."""
_TYPICAL_REFITS, _TREES_PER_REFIT = 100, 25
_SECONDS_PER_TESTED_CELL, _SECONDS_PER_TESTED_VARIABLE = 2e-5, 1e-3
_SCORE_SECONDS_PER_VARIABLE = 1e-4


@dataclass(frozen=True)
class Stage:
    function: str
    doing: str
    arguments: Callable[[AnalysisOptions, Shape], dict[str, Any]]
    seconds: Callable[[AnalysisOptions, Shape], float]
    """Typical CPU time."""
    needs: tuple[str, ...] = ()
    is_divisible: Callable[[AnalysisOptions], bool] = lambda _: False
    """If so, it may be asked for the variables in `inquiry.span` alone."""
    is_wanted: Callable[[AnalysisOptions], bool] = lambda _: True


def most_refits(options: AnalysisOptions, variables: int) -> int:
    enough = _DRAWS_PER_VARIABLE * variables // TESTS[options.test].draws_per_refit
    return max(FEWEST_REFITS, enough) if options.refits is None else options.refits


def wanted_stages(options: AnalysisOptions) -> list[str]:
    return [name for name, stage in STAGES.items() if stage.is_wanted(options)]


def _forest(shape: Shape, trees: int) -> float:
    return forest_cost(shape, "factor", ForestSettings(trees=trees)).seconds


def _question_seconds(_: AnalysisOptions, shape: Shape) -> float:
    rows = min(shape.rows, most_tested_rows(len(shape.kinds), shape.classes))
    return len(shape.kinds) * (_SECONDS_PER_TESTED_VARIABLE + _SECONDS_PER_TESTED_CELL * rows)


def _trees(options: AnalysisOptions, shape: Shape) -> dict[str, Any]:
    return {"trees": options.trees_for(shape.rows)}


def _permutation_arguments(options: AnalysisOptions, shape: Shape) -> dict[str, Any]:
    refits = most_refits(options, len(shape.kinds))
    return _trees(options, shape) | {"test": TESTS[options.test].function, "most_refits": refits}


def _permutation_seconds(options: AnalysisOptions, shape: Shape) -> float:
    test, variables = TESTS[options.test], len(shape.kinds)
    if test.serves_all:
        return 2 * most_refits(options, variables) * _forest(shape, options.trees_for(shape.rows))
    tested = min(most_tested_rows(variables, shape.classes) / shape.rows, 1)
    refit = _forest(shape, _TREES_PER_REFIT) * tested
    return variables * _TYPICAL_REFITS * refit / test.draws_per_refit


STAGES = {
    "sets": Stage(
        "rfbias.audits.overlap:find_sets",
        "Looking for overlapping columns",
        lambda options, _: {"together": options.together},
        lambda _, shape: 1e-10 * min(shape.rows * len(shape.kinds) ** 2, 5e10),
    ),
    "scores": Stage(
        "rfbias.audits.importances:scores",
        "Scoring the columns",
        _trees,
        lambda options, shape: (
            _forest(shape, options.trees_for(shape.rows))
            + _SCORE_SECONDS_PER_VARIABLE * len(shape.kinds)
        ),
        needs=("sets",),
    ),
    "questions": Stage(
        "rfbias.audits.testing:questions",
        "Testing what each column adds",
        lambda options, _: {"is_thorough": options.refits != 0},
        _question_seconds,
        needs=("sets",),
    ),
    "permutations": Stage(
        "rfbias.audits.testing:permutations",
        "Running permutation tests",
        _permutation_arguments,
        _permutation_seconds,
        needs=("sets",),
        is_divisible=lambda options: not TESTS[options.test].serves_all,
        is_wanted=lambda options: options.refits != 0 and TESTS[options.test].permutes,
    ),
    "predictions": Stage(
        "rfbias.audits.prediction:predictions",
        "Checking held-out predictions",
        lambda _, shape: {"trees": predicting_trees(shape.rows)},
        lambda _, shape: _forest(shape, predicting_trees(shape.rows)),
        needs=("scores",),
    ),
    "shares": Stage(
        "rfbias.audits.shares:shares",
        "Sharing out what is explained",
        lambda options, _: {"fdr": options.fdr},
        lambda options, shape: _question_seconds(options, shape) / 10,
        needs=("sets", "questions", "predictions"),
    ),
    "gini": Stage(
        "rfbias.audits.importances:gini",
        "Measuring Gini importance",
        _trees,
        lambda options, shape: 2 * _forest(shape, options.trees_for(shape.rows)),
    ),
}
