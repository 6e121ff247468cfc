"""Every design by name. Planning reads this, so it names code that draws figures, unloaded."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from rfbias.studies.designs import custom, custom_parameters, experiments, published
from rfbias.studies.designs.base import Draw, Parameters, Simulation, simulation
from rfbias.studies.designs.published import Published
from rfbias.tables.dataset import Shape


@dataclass(frozen=True)
class FigureKind:
    name: str
    painter: str
    """`module:name` of f(results, cells), which returns the figure."""
    description: str


@dataclass(frozen=True)
class Design:
    parameters: type[Parameters]
    draw: Callable[[Any, np.random.Generator], Draw]
    figure: FigureKind | None = None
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
        experiments.levels,
        FigureKind(
            "why",
            "rfbias.studies.report.why:why_figure",
            "The best root-split gain on noise by number of levels, beside theory",
        ),
        published=published.LEVELS,
        by_levels=True,
        needs_root_gains=True,
    ),
    "correlated": Design(
        experiments.Correlated,
        experiments.correlated,
        FigureKind(
            "copies",
            "rfbias.studies.report.experiment_figures:copies_figure",
            "Importance per copy against the number of copies",
        ),
        "rfbias.studies.report.experiment_findings:copies_finding",
        equal_levels=True,
    ),
    "strobl2007": Design(
        experiments.Strobl2007,
        experiments.strobl2007,
        FigureKind(
            "first",
            "rfbias.studies.report.experiment_figures:first_figure",
            "How often a variable comes first",
        ),
        "rfbias.studies.report.experiment_findings:chance_winner_finding",
        published.STROBL_2007,
    ),
    "strobl2008": Design(
        experiments.Strobl2008,
        experiments.strobl2008,
        FigureKind(
            "mtry",
            "rfbias.studies.report.experiment_figures:mtry_figure",
            "Mean importance by variable and mtry",
        ),
        "rfbias.studies.report.experiment_findings:spurious_finding",
        equal_levels=True,
    ),
    "li2019": Design(
        experiments.Li2019,
        experiments.li2019,
        FigureKind(
            "auc",
            "rfbias.studies.report.score_figures:auc_figure",
            "AUC for true against noise variables",
        ),
        published=published.LI_2019,
        by_levels=True,
    ),
    "custom": Design(custom_parameters.Custom, custom.custom),
}


def shape(design: Mapping[str, Any]) -> Shape:
    """The size of the data that `simulate` would give."""
    return _parameters(design).shape()


def simulate(design: Mapping[str, Any], seed: int) -> Simulation:
    """One data set from `{"design": name, **parameters}`."""
    return simulation(_parameters(design), DESIGNS[design["design"]].draw, seed)


def _parameters(design: Mapping[str, Any]) -> Parameters:
    given = dict(design)
    return DESIGNS[given.pop("design")].parameters.model_validate(given)
