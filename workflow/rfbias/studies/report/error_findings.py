"""What the results say about tests, estimates and failed fits."""

import math

import numpy as np

from rfbias.phrases import counted
from rfbias.presentation.wording import joined, percent, shortened
from rfbias.studies.config import Cell, distinct
from rfbias.studies.report.experiment_findings import best_score, each_range
from rfbias.studies.report.results import StudyResults, describe, grouped, measure_in_sentence
from rfbias.studies.report.scores import scored

_LONGEST_MESSAGE = 200
_NO_ROW_MOVED = ", as next to no row could move. Lower conditional_threshold or raise min_leaf"
_RATES = {
    "false_alarms": "false alarms reach",
    "fdr": "the false discovery rate is",
    "familywise": "the familywise error is",
}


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
    sentences = []
    for name, subject in subjects.items():
        alike: dict[str, list[str]] = {}
        for label, span in each_range(found, cells, name).items():
            alike.setdefault(span, []).append(label)
        if alike:
            each = (f"{span} with {joined(labels)}" for span, labels in alike.items())
            sentences.append(f"{subject} {'; '.join(each)}")
    return sentences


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
    """Cells with too many false alarms, each with its worst null variable or rate."""
    excesses = []
    for cell in cells:
        name, variable, rate = found.excess(cell)
        if variable:
            what = f"the null variable {variable} is rejected in {percent(rate)} of seeds"
            excesses.append((cell, what, rate))
        elif name:
            excesses.append((cell, f"{_RATES[name]} {percent(rate)}", rate))
    return excesses
