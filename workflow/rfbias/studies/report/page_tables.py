"""The page's tables, as text for the template to lay out."""

import math
from collections.abc import Callable
from dataclasses import dataclass

from rfbias.inference.intervals import Estimate, mean_interval
from rfbias.presentation.wording import number, percent
from rfbias.studies.config import distinct
from rfbias.studies.report.experiment_findings import MOST_TRUE_VARIABLES
from rfbias.studies.report.findings import with_trend
from rfbias.studies.report.results import StudyResults, describe, measure
from rfbias.studies.report.scores import SCORES
from rfbias.studies.scoring.cells import CELL_KEY


@dataclass(frozen=True)
class Entry:
    text: str
    detail: str = ""
    alert: bool = False


@dataclass(frozen=True)
class PageTable:
    headings: list[str]
    numeric: list[str]
    rows: list[list[Entry]]


def trend_table(found: StudyResults) -> PageTable:
    rows = []
    for cell in with_trend(found, distinct(found.study.cells)):
        trend = found.trend(cell)
        ends = [
            Entry(number(trend[f"mean_at_{end}"]), f"{trend[f'{end}_levels']:.0f} levels")
            for end in ("fewest", "most", "highest")
        ]
        favours = f"favours {trend['favours']}" if trend["biased"] else ""
        rows.append(
            [
                Entry(measure(cell.importance).label, measure(cell.importance).unit),
                Entry(cell.encoding, cell.setting_read),
                *ends,
                _estimate(Estimate.from_columns(trend, "slope")),
                Entry(trend["verdict"], favours, alert=trend["biased"]),
            ]
        )
    numeric = ["Mean at fewest", "Mean at most", "Highest mean", "Trend per doubling"]
    return PageTable(["Measure", "Encoding", *numeric, "Verdict"], numeric, rows)


def ranking_tables(found: StudyResults) -> list[tuple[str, PageTable]]:
    """A heading and a table for each setting, with tests apart from measures."""
    tables = []
    for (setting, is_test), cards in found.ranked.groupby(
        ["setting", "is_test"], observed=True, sort=False
    ):
        names = [name for name in SCORES if cards[name].notna().any()]
        rows = [
            [
                Entry(card["encoding"]),
                Entry(str(card["place"])),
                Entry(measure(card["importance"]).label),
                *(_estimate(Estimate.from_columns(card, n), SCORES[n].write) for n in names),
            ]
            for card in cards.to_dict("records")
        ]
        labels = [SCORES[name].label for name in names]
        subject = "Test" if is_test else "Measure"
        if names:
            table = PageTable(["Encoding", "Place", subject, *labels], ["Place", *labels], rows)
            tables.append((f"{subject}s" + (f" at {setting}" if setting else ""), table))
    return tables


def true_variable_table(found: StudyResults) -> PageTable:
    """How often each outranks all noise. Empty for one true variable, or too many to show."""
    table = found.true_variables.dropna(subset="above_noise")
    names = table["variable"].unique().tolist()
    rows = []
    if 1 < len(names) <= MOST_TRUE_VARIABLES:
        for (setting, encoding, importance), own in table.groupby(CELL_KEY, sort=False):
            shares = {
                row["variable"]: Estimate.from_columns(row, "above_noise")
                for row in own.to_dict("records")
            }
            entries = [_estimate(shares.get(name, Estimate()), percent) for name in names]
            rows.append([Entry(measure(importance).label), Entry(encoding, setting), *entries])
    return PageTable(["Measure", "Encoding", *names], names, rows)


def published_table(found: StudyResults) -> PageTable:
    rows = []
    for cell in found.study.cells:
        pairs = [
            (SCORES[name].label, found.score(cell, name), known.value, known.source)
            for name in SCORES
            if (known := cell.published(name))
        ]
        if means := cell.published("means"):
            results = found.values(cell)
            most = int(results.levels.max())
            ours = mean_interval(results.values[:, results.levels == most].mean(axis=1))
            pairs.append((f"Mean at {most} levels", ours, means.value[most], means.source))
        rows += [
            [Entry(describe(cell)), Entry(what), _estimate(ours), Entry(number(theirs)), Entry(by)]
            for what, ours, theirs, by in pairs
        ]
    return PageTable(["Cell", "Quantity", "Ours", "Theirs", "Source"], ["Ours", "Theirs"], rows)


def _estimate(estimate: Estimate, write: Callable[[float], str] = number) -> Entry:
    interval = (
        "" if math.isnan(estimate.low) else f"{write(estimate.low)} to {write(estimate.high)}"
    )
    return Entry(write(estimate.value), interval)
