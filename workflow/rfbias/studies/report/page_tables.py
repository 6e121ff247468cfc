"""The page's tables, as text for the template to lay out."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from itertools import batched

from rfbias.inference.intervals import Estimate, mean_interval
from rfbias.presentation.wording import number, percent
from rfbias.studies.config import distinct
from rfbias.studies.quantities import SCORES
from rfbias.studies.report.experiment_findings import MOST_TRUE_VARIABLES
from rfbias.studies.report.findings import with_trend
from rfbias.studies.report.results import StudyResults, describe, measure
from rfbias.studies.report.scores import scores_at
from rfbias.studies.scoring.cells import CELL_KEY

_MOST_SCORES = 5
"""More would not fit across a page."""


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
                Entry(cell.method.label, cell.method.unit),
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
    tables, scores = [], scores_at(found.study.alpha)
    for (setting, is_test), cards in found.ranked.groupby(
        ["setting", "is_test"], observed=True, sort=False
    ):
        subject = "Test" if is_test else "Measure"
        heading = f"{subject}s" + (f" at {setting}" if setting else "")
        names = [name for name in scores if name in SCORES and cards[name].notna().any()]
        for part in batched(names, _MOST_SCORES, strict=False):
            rows = [
                [
                    Entry(card["encoding"]),
                    Entry(str(card["place"])),
                    Entry(measure(card["importance"]).label, _failed(card["failed"])),
                    *(_estimate(Estimate.from_columns(card, n), scores[n].write) for n in part),
                ]
                for card in cards.to_dict("records")
            ]
            labels = [scores[name].label for name in part]
            table = PageTable(["Encoding", "Place", subject, *labels], ["Place", *labels], rows)
            tables.append((heading if part[0] == names[0] else "", table))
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
            (
                scores_at(found.study.alpha)[name].label,
                found.score(cell, name),
                known.value,
                known.source,
            )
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


def _failed(count: int) -> str:
    return f"{count:,} failed" if count else ""


def _estimate(estimate: Estimate, write: Callable[[float], str] = number) -> Entry:
    interval = (
        "" if math.isnan(estimate.low) else f"{write(estimate.low)} to {write(estimate.high)}"
    )
    return Entry(write(estimate.value), interval)
