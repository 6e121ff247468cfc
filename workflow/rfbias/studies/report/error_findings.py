"""What the results say about tests, estimates and failed fits."""

import math

import numpy as np
from scipy.special import bdtrc

from rfbias.phrases import counted
from rfbias.presentation.wording import joined, percent, shortened
from rfbias.studies.config import Cell, distinct
from rfbias.studies.report.experiment_findings import best_score, each_range
from rfbias.studies.report.results import StudyResults, describe, grouped, measure_in_sentence
from rfbias.studies.report.scores import scored
from rfbias.studies.scoring.ranking import ERROR_RATES, LOOSE

_LONGEST_MESSAGE = 200
_NO_ROW_MOVED = ", as next to no row could move. Lower conditional_threshold or raise min_leaf"
_RATES = {
    "false_alarms": "false alarms reach",
    "fdr": "the false discovery rate is",
    "familywise": "the familywise error is",
}
_CHANCE = 0.05
"""Of naming any null variable of a study whose tests are all valid."""


def tests_finding(found: StudyResults, cells: list[Cell]) -> str:
    """Power counts only where a test keeps its level."""
    loose = {cell.importance for cell, _, _ in _excesses(found, cells)}
    valid = [cell for cell in cells if not (cell.importance in loose or cell.method.is_for_fdr)]
    sentences = (false_alarm_finding(found, cells), best_score(found, valid, "power"))
    return ". ".join(filter(None, sentences))


def false_alarm_finding(found: StudyResults, cells: list[Cell]) -> str:
    judged, level = scored(found, cells, "false_alarms"), percent(found.study.alpha)
    if loose := [measure_in_sentence(cell.importance) for cell, _, _ in _excesses(found, judged)]:
        return f"At the {level} level, there are too many false alarms with {joined(loose)}"
    if not judged:
        return ""
    highest = percent(max(found.score(cell, "false_alarms").value for cell in judged))
    return f"At the {level} level, false alarms reach {highest}, and no excess is shown"


def excess_findings(found: StudyResults, cells: list[Cell]) -> list[str]:
    """The worst of each test that has too many false alarms."""
    worst = {}
    for cell, what, _ in sorted(_excesses(found, cells), key=lambda each: each[2]):
        worst[cell.importance] = f"{describe(cell)}: {what}"
    return [worst[name] for name in grouped(cells, "importance") if name in worst]


def estimate_findings(found: StudyResults, cells: list[Cell]) -> list[str]:
    subjects = {
        "true_coverage": "For true variables, intervals hold the truth in",
        "true_bias": "For true variables, the bias is",
        "coverage": "Over all variables, intervals hold the truth in",
        "rmse": "Over all variables, the RMSE is",
    }
    ranges = {name: each_range(found, cells, name) for name in subjects}
    return [
        f"{subjects[name]} {joined(f'{span} with {label}' for label, span in each.items())}"
        for name, each in ranges.items()
        if each
    ]


def failure_findings(found: StudyResults, cells: list[Cell]) -> list[str]:
    """With missing values, and what a method cannot find."""
    sentences = []
    for own in grouped(distinct(cells), "importance").values():
        label = own[0].method.label
        if lacking := max(found.scores(cell)["lacking"] for cell in own):
            sentences.append(
                f"{label}: {'up to ' if own[1:] else ''}{percent(lacking)} of the values could not "
                "be measured" + (_NO_ROW_MOVED if own[0].importance == "conditional" else "")
            )
        if own[0].method.is_for_fdr:
            sentences.append(
                f"{label} control only the false discovery rate, and at this level find nothing "
                f"unless they find {math.ceil(1 / found.study.alpha)} variables"
            )
        failed = [found.scores(cell)["failed"] for cell in own]
        if any(failed):
            worst = own[int(np.argmax(failed))]
            message = shortened(found.first_failure(worst), _LONGEST_MESSAGE).rstrip(".")
            where = f", most often at {worst.setting_read}" if min(failed) < max(failed) else ""
            message += _NO_ROW_MOVED * (worst.importance == "conditional")
            sentences.append(
                f"{label} failed in {sum(failed):,} of "
                f"{counted(len(own) * found.study.seeds, 'fit')}{where}. "
                f"Those are not scored, and failures.csv lists them. {message}"
            )
    return sentences


def _excesses(found: StudyResults, cells: list[Cell]) -> list[tuple[Cell, str, float]]:
    """Cells with too many false alarms, over all nulls or for one. With what, and its rate."""
    bar, nulls = LOOSE * found.study.alpha, found.null_variables.dropna(subset="false_alarms")
    seeds = nulls["seeds"].to_numpy(int)
    hits = np.rint(nulls["false_alarms"].to_numpy(float) * seeds)
    singled_out = nulls[bdtrc(hits - 1, seeds, min(bar, 1)) * len(nulls) < _CHANCE]
    worst = {
        (row.setting, row.encoding, row.importance): (row.variable, row.false_alarms)
        for row in singled_out.sort_values("false_alarms").itertuples()
    }
    excesses = []
    for cell in cells:
        if one := worst.get((cell.setting, cell.encoding, cell.importance)):
            what = f"the null variable {one[0]} is rejected in {percent(one[1])} of seeds"
            excesses.append((cell, what, one[1]))
        for name in ERROR_RATES:
            if not one and (rate := found.score(cell, name)).low > bar:
                excesses.append((cell, f"{_RATES[name]} {percent(rate.value)}", rate.value))
    return excesses
