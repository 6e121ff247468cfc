"""What the results say about bias, in sentences that title figures and open the page."""

from typing import Any

import numpy as np

from rfbias.phrases import counted
from rfbias.presentation.wording import joined, number, percent, sentence_case
from rfbias.studies.config import Cell, distinct
from rfbias.studies.report.error_findings import estimate_findings, tests_finding
from rfbias.studies.report.experiment_findings import best_score, borrowing_finding, design_finding
from rfbias.studies.report.results import (
    StudyResults,
    grouped,
    measure,
    measure_in_sentence,
)
from rfbias.studies.report.scores import scored
from rfbias.studies.scoring import summary

_CLEARED = (summary.UNBIASED, summary.NEGLIGIBLE)


def headline(found: StudyResults, cells: list[Cell]) -> str:
    """Of bias by levels, unless there are only tests."""
    if all(cell.method.is_test for cell in cells) and (tests := tests_finding(found, cells)):
        return tests
    measurable = with_trend(found, cells)
    if not measurable:
        return (
            design_finding(found, cells)
            or tests_finding(found, cells)
            or next(iter(estimate_findings(found, cells)), "")
            or best_score(found, cells, "auc")
            or borrowing_finding(found, cells)
            or f"Importance by variable, {found.seeds}"
        )
    favouring: dict[str, list[str]] = {}
    cleared = []
    for importance, own in grouped(measurable, "importance").items():
        trends = [found.trend(cell) for cell in own]
        favours = sorted({trend["favours"] for trend in trends if trend["biased"]})
        if favours:
            where = " in some cells" if any(t["verdict"] in _CLEARED for t in trends) else ""
            whom = (favours[0] if len(favours) == 1 else summary.SOME_LEVELS) + where
            favouring.setdefault(whom, []).append(measure_in_sentence(importance))
        elif all(trend["verdict"] in _CLEARED for trend in trends):
            cleared.append(measure_in_sentence(importance))
    clauses = [
        f"{joined(names)} favour{'s' * (len(names) == 1)} noise with {whom}"
        for whom, names in favouring.items()
    ]
    if cleared:
        bias = "such bias" if clauses else "bias by number of levels"
        clauses.append(f"{joined(cleared)} show{'s' * (len(cleared) == 1)} no {bias}")
    return sentence_case("; ".join(clauses)) or f"Too few seeds to judge bias: {found.seeds}"


def with_trend(found: StudyResults, cells: list[Cell]) -> list[Cell]:
    """Tests are judged by their false alarms instead."""
    measures = [cell for cell in cells if not cell.method.is_test]
    return [cell for cell in measures if found.trend(cell)["verdict"] != summary.NOT_MEASURABLE]


def cell_finding(found: StudyResults, cell: Cell) -> str:
    trend, name = found.trend(cell), measure_in_sentence(cell.importance)
    if np.isnan(found.values(cell).values).all():
        return sentence_case(f"{name} could not be measured")
    if cell.method.is_test and (finding := tests_finding(found, [cell])):
        return finding
    if trend["biased"]:
        return sentence_case(f"{name} favours {trend['favours']}: {_ends(found, cell)}")
    if trend["verdict"] in _CLEARED:
        return sentence_case(f"{name} shows no bias by number of levels")
    if trend["verdict"] == summary.TOO_FEW_SEEDS:
        return f"Too few seeds to judge {name}: {_ends(found, cell)}"
    if scored(found, [cell], "first"):
        share = percent(found.score(cell, "first").value)
        return sentence_case(f"{name} puts a true variable first in {share} of seeds")
    return sentence_case(f"{name} averages {number(np.nanmean(found.values(cell).values))}")


def measure_findings(found: StudyResults, cells: list[Cell]) -> list[str]:
    """A sentence for each measure whose trend could be measured, and each that was skipped."""
    findings = [
        *dict.fromkeys(
            f"{cell.method.label} was skipped under {cell.encoding}: {cell.skipped}"
            for cell in found.study.skipped
        )
    ]
    for importance, own in grouped(with_trend(found, distinct(cells)), "importance").items():
        label, total = measure(importance).label, counted(len(own), "cell")
        biased = [cell for cell in own if found.trend(cell)["biased"]]
        if biased:
            worst = max(
                biased,
                key=lambda cell: (
                    found.trend(cell)["mean_at_highest"] - found.trend(cell)["mean_at_lowest"]
                ),
            )
            findings.append(
                f"{label} is biased in {len(biased)} of {total}. "
                f"Under {_place(worst)}, {_ends(found, worst)}"
            )
        elif all(found.trend(cell)["verdict"] in _CLEARED for cell in own):
            findings.append(f"{label} shows no bias in {total}{_uneven_spread(found, own)}")
        else:
            findings.append(f"{label} cannot be judged from {found.seeds}")
    return findings


def onehot_finding(found: StudyResults, cell: Cell) -> str:
    trend = found.trend(cell)
    summed = f"Summed over its columns, a variable's {measure_in_sentence(cell.importance)}"
    if trend["verdict"] == summary.NOT_MEASURABLE:
        return f"{summed} averages {number(np.nanmean(found.values(cell).values))}"
    if trend["verdict"] in _CLEARED:
        return f"{summed} shows no bias by number of levels"
    each = found.values(cell).per_column()
    ends = np.array([trend[f"{end}_levels"] for end in _named_ends(trend)], int)
    few, many = map(number, each.noise_means(ends))
    return f"Summed, {_ends(found, cell)}; per column, {few} and {many}"


def why_finding(found: StudyResults) -> str:
    gains = found.root_gains
    if gains is None or gains.empty:
        return ""
    most = gains[gains["levels"] == gains["levels"].max()].sort_values("mean", ascending=False)
    each = joined(f"{number(row.mean)} as {row.encoding}" for row in most.itertuples())
    return f"By chance alone, the best split of {most['levels'].iloc[0]} levels gains {each}"


def _ends(found: StudyResults, cell: Cell) -> str:
    trend = found.trend(cell)
    first, second = (
        f"{number(trend[f'mean_at_{end}'])} at {trend[f'{end}_levels']:.0f}"
        for end in _named_ends(trend)
    )
    return f"noise averages {first} levels and {second}"


def _named_ends(trend: dict[str, Any]) -> tuple[str, str]:
    return ("lowest", "highest") if trend["favours"] == summary.SOME_LEVELS else ("fewest", "most")


def _place(cell: Cell) -> str:
    return f"{cell.encoding} encoding" + (f" with {cell.setting_read}" if cell.setting_read else "")


def _uneven_spread(found: StudyResults, cells: list[Cell]) -> str:
    """A measure centred on zero still lets noise reach the top more often if its spread grows."""
    uneven = [cell for cell in cells if found.score(cell, "spread_ratio").low > 1.5]
    if not uneven:
        return ""
    worst = max(uneven, key=lambda cell: found.score(cell, "spread_ratio").value)
    ratio = number(found.score(worst, "spread_ratio").value)
    return (
        f", but under {_place(worst)} noise scatters {ratio} times as widely "
        "at the most levels as at the fewest"
    )
