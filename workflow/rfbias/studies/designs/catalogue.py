"""Every design by name. Planning reads this, so it names code that draws figures, unloaded."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from rfbias.studies.designs import benchmarks, custom, experiments, published, table
from rfbias.studies.designs.base import Parameters, Simulation
from rfbias.studies.designs.published import Published
from rfbias.tables.dataset import Shape


@dataclass(frozen=True)
class Design:
    parameters: type[Parameters]
    """With the draw."""
    figure: str = ""
    """`module:name` of f(results, cells): a figure of its own."""
    finding: str = ""
    """`module:name` of f(results, cells): the answer to its question, where no score gives it."""
    published: tuple[Published, ...] = ()
    by_levels: bool = False
    """Whether figures place its variables by their number of levels, not by name."""
    equal_levels: bool = False
    """If so, summing one-hot columns favours no variable, and gets no figure."""
    needs_root_gains: bool = False


DESIGNS = {
    "levels": Design(
        experiments.LevelsStudy,
        "rfbias.studies.report.why:why_figure",
        published=published.LEVELS,
        by_levels=True,
        needs_root_gains=True,
    ),
    "correlated": Design(
        experiments.Correlated,
        "rfbias.studies.report.experiment_figures:copies_figure",
        "rfbias.studies.report.experiment_findings:copies_finding",
        equal_levels=True,
    ),
    "strobl2007": Design(
        experiments.Strobl2007,
        "rfbias.studies.report.experiment_figures:first_figure",
        "rfbias.studies.report.experiment_findings:chance_winner_finding",
        published.STROBL_2007,
    ),
    "strobl2008": Design(
        experiments.Strobl2008,
        "rfbias.studies.report.experiment_figures:mtry_figure",
        "rfbias.studies.report.experiment_findings:spurious_finding",
        equal_levels=True,
    ),
    "li2019": Design(
        experiments.Li2019,
        "rfbias.studies.report.score_figures:auc_figure",
        published=published.LI_2019,
        by_levels=True,
    ),
    "friedman1": Design(benchmarks.Friedman1, equal_levels=True),
    "adler2022": Design(benchmarks.Adler2022),
    "blesch2023": Design(benchmarks.Blesch2023),
    "chamma2023": Design(benchmarks.Chamma2023, equal_levels=True),
    "degenhardt2019": Design(benchmarks.Degenhardt2019, equal_levels=True),
    "table": Design(table.RealTable),
    "custom": Design(custom.Custom),
}


def shape(design: Mapping[str, Any]) -> Shape:
    """The size of the data that `simulate` would give."""
    return _parameters(design).shape()


def fingerprint(design: Mapping[str, Any]) -> str:
    return _parameters(design).fingerprint()


def simulate(design: Mapping[str, Any], seed: int) -> Simulation:
    """One data set from `{"design": name, **parameters}`."""
    return _parameters(design).simulate(seed)


def _parameters(design: Mapping[str, Any]) -> Parameters:
    given = dict(design)
    return DESIGNS[given.pop("design")].parameters.model_validate(given)
