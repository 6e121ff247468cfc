"""Every design by name. Planning reads this, so it names code that draws figures, unloaded."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from rfbias.studies.designs import (
    benchmarks,
    conditional,
    custom,
    derived,
    experiments,
    published,
    spatial,
    table,
)
from rfbias.studies.designs.base import DesignSettings, Simulation
from rfbias.studies.designs.own import OwnDesign
from rfbias.studies.designs.published import Published
from rfbias.studies.doors.functions import Doors


@dataclass(frozen=True)
class Design:
    parameters: type[DesignSettings]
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
    "toeplitz": Design(benchmarks.Toeplitz, equal_levels=True),
    "masked_proxy": Design(benchmarks.MaskedProxy, equal_levels=True),
    "derived": Design(derived.Derived, equal_levels=True),
    "spatial": Design(spatial.Spatial, equal_levels=True),
    "conditional": Design(conditional.Conditional),
    "table": Design(table.RealTable),
    "custom": Design(custom.Custom),
}


_OWN = Design(OwnDesign)


def design_named(name: str) -> Design:
    """Any name that is not ours is a user's function."""
    return DESIGNS.get(name, _OWN)


def settings_of(design: Mapping[str, Any]) -> DesignSettings:
    """From `{"design": name, **parameters}`."""
    model = design_named(design["design"]).parameters
    return model.model_validate(
        {k: v for k, v in design.items() if k != "design" or model is OwnDesign}
    )


def simulate(design: Mapping[str, Any], seed: int) -> Simulation:
    with Doors() as doors:
        return settings_of(design).simulator(doors)(seed)
