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
from rfbias.inference.sizes import MOST_REFITTED_VARIABLES, MOST_TESTED_ROWS, QUICK_DRAWS_PER_REFIT
from rfbias.measures.needs import forest_cost
from rfbias.tables.dataset import Shape

FEWEST_REFITS = 999
_MARGIN = 1.5
_TYPICAL_REFITS, _TREES_PER_REFIT = 100, 25
_SECONDS_PER_TESTED_CELL = 3e-6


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


def applied_test(options: AnalysisOptions, variables: int) -> str:
    return (
        "quick" if options.test == "audit" and variables > MOST_REFITTED_VARIABLES else options.test
    )


def most_refits(options: AnalysisOptions, variables: int) -> int:
    """Enough for a lone discovery to survive adjustment."""
    if options.refits is not None:
        return options.refits
    draws = _MARGIN * variables / options.fdr
    if applied_test(options, variables) == "quick":
        draws /= QUICK_DRAWS_PER_REFIT
    return max(FEWEST_REFITS, int(draws))


def _forest(shape: Shape, trees: int) -> float:
    return forest_cost(shape, "factor", ForestSettings(trees=trees)).seconds


def _test_arguments(options: AnalysisOptions, shape: Shape) -> dict[str, Any]:
    refits = most_refits(options, len(shape.kinds))
    test = TESTS[options.test].function
    return {"test": test, "trees": options.trees, "most_refits": refits, "fdr": options.fdr}


def _test_seconds(options: AnalysisOptions, shape: Shape) -> float:
    variables, rows = len(shape.kinds), min(shape.rows, MOST_TESTED_ROWS)
    if TESTS[options.test].serves_all:
        return 2 * most_refits(options, variables) * _forest(shape, options.trees)
    refits = _TYPICAL_REFITS * (applied_test(options, variables) != "quick")
    refit = _forest(shape, _TREES_PER_REFIT) * rows / shape.rows
    return (options.refits != 0) * variables * (_SECONDS_PER_TESTED_CELL * rows + refits * refit)


STAGES = {
    "sets": Stage(
        "rfbias.audits.overlap:find_sets",
        "Looking for overlapping columns",
        lambda options, _: {"together": options.together},
        lambda _, shape: 1e-10 * min(shape.rows * len(shape.kinds) ** 2, 5e10),
    ),
    "gini": Stage(
        "rfbias.audits.importances:gini",
        "Measuring Gini importance",
        lambda options, _: {"trees": options.trees},
        lambda options, shape: 2 * _forest(shape, options.trees),
    ),
    "scores": Stage(
        "rfbias.audits.importances:scores",
        "Scoring the columns",
        lambda options, _: {"trees": options.trees},
        lambda options, shape: _forest(shape, max(options.trees, 4 * len(shape.kinds))),
        needs=("sets",),
    ),
    "tests": Stage(
        "rfbias.audits.related:tests",
        "Testing the columns",
        _test_arguments,
        _test_seconds,
        needs=("sets",),
        is_divisible=lambda options: not TESTS[options.test].serves_all,
    ),
    "predictions": Stage(
        "rfbias.audits.prediction:predictions",
        "Checking predictions out of bag",
        lambda options, _: {"fdr": options.fdr},
        lambda _, shape: _forest(shape, 1000),
        needs=("sets", "scores", "tests"),
    ),
}
