"""What an audit found, in sentences. The page and the terminal say the same."""

import pandas as pd

from rfbias.audits import verdicts
from rfbias.audits.effects import outcomes
from rfbias.audits.result import Audit
from rfbias.audits.verdicts import (
    ADDS,
    ADDS_WITH_SET,
    CANNOT_TELL,
    LOOKS_IMPORTANT,
    MATTERS,
    is_adding,
)
from rfbias.phrases import counted
from rfbias.presentation.wording import joined, percent, shortened

MOST_NAMED = 6
_GUESSING = {"AUC": 0.5, "concordance": 0.5}


def ranked(audit: Audit) -> pd.DataFrame:
    """What adds, by how much; then by verdict and score."""
    table = audit.variables
    adds, with_set = (table["adds_verdict"] == verdict for verdict in (ADDS, ADDS_WITH_SET))
    keys = {
        "adds": table["adds"].where(adds, -1),
        "with_set": table["joint_adds"].where(with_set, -1),
        "verdict": -table["verdict"].map(verdicts.VERDICTS.index),
        "score": table["score"],
    }
    return table.loc[
        pd.DataFrame(keys).sort_values(list(keys), ascending=False, kind="stable").index
    ]


def names_with(audit: Audit, verdict: str, column: str = "verdict") -> list[str]:
    table = ranked(audit)
    return table.index[table[column] == verdict].tolist()


def only_related(audit: Audit) -> list[str]:
    table = ranked(audit)
    return table.index[(table["verdict"] == MATTERS) & ~is_adding(table)].tolist()


def named(names: list[str]) -> str:
    shown = [
        f"\N{LEFT DOUBLE QUOTATION MARK}{shortened(name, 60)}\N{RIGHT DOUBLE QUOTATION MARK}"
        for name in names[:MOST_NAMED]
    ]
    return joined(shown + [f"{len(names) - MOST_NAMED:,} more"] * (len(names) > MOST_NAMED))


def paragraphs(audit: Audit) -> list[str]:
    if audit.options.refits == 0:
        best = names_with(audit, verdicts.NOT_TESTED)[:3]
        return [
            f"No column was tested against {named([audit.table.target_name])}, as refits is 0. "
            f"The highest scores belong to {named(best)}. "
            "Run again without that option for p-values and verdicts.",
            *filter(None, [rows_used(audit)]),
        ]
    rest = (_what_is_in_doubt(audit), _what_looks_important(audit), _what_is_open(audit))
    found = [
        _what_adds(audit),
        _what_is_related(audit),
        " ".join(filter(None, rest)),
        rows_used(audit),
    ]
    return list(filter(None, found))


def _what_adds(audit: Audit) -> str:
    adding, adjusted = names_with(audit, ADDS, "adds_verdict"), audit.table.dataset.adjusted
    tested = counted(len(audit.table.dataset.names) - len(adjusted), "column")
    start = f"Given {named(list(adjusted))}, of" if adjusted else "Of"
    claim = (
        f"to what the others say about {named([audit.table.target_name])} (false discovery rate "
        f"{percent(audit.options.fdr)})"
    )
    sentence = f"{start} {tested} tested, none is confirmed on its own to add {claim}."
    if adding:
        verb = "adds" if len(adding) == 1 else "add"
        sentence = f"{start} {tested} tested, {len(adding):,} {verb} {claim}: {named(adding)}."
    if with_set := names_with(audit, ADDS_WITH_SET, "adds_verdict"):
        verb = "adds together with the columns that stand in for it"
        verb = (
            verb
            if len(with_set) == 1
            else "add only as sets, whose members stand in for each other"
        )
        sentence += f" {named(with_set)} {verb}."
    rest = [name for name in audit.enough if name not in (*adding, *with_set)]
    if set(rest) & set(only_related(audit)):
        also = "also " if adding or with_set else ""
        sentence += f" One model that fits {also}uses {named(rest)}."
    return sentence


def _what_is_related(audit: Audit) -> str:
    if not names_with(audit, MATTERS):
        return "None is confirmed as related to it."
    if not (related := only_related(audit)):
        return ""
    return (
        f"Related to it, but with no evidence of adding: {named(related)}. That does not make "
        f"{'it' if len(related) == 1 else 'them'} useless: other columns may carry the same "
        "information, or the rows may be too few to tell."
    )


def _what_is_in_doubt(audit: Audit) -> str:
    if not (doubted := names_with(audit, CANNOT_TELL)):
        return ""
    return f"{named(doubted)} would matter in independent rows, but these rows cannot settle it."


def _what_looks_important(audit: Audit) -> str:
    if not (looks := names_with(audit, LOOKS_IMPORTANT)):
        return ""
    verb = "looks" if len(looks) == 1 else "look"
    where = "in your model" if audit.has_model else "on Gini"
    return f"{named(looks)} only {verb} important: high {where}, but not supported by the test."


def _what_is_open(audit: Audit) -> str:
    if not (unknown := names_with(audit, verdicts.NO_EVIDENCE)):
        return ""
    return (
        f"For {counted(len(unknown), 'column')} there is no evidence in the "
        f"{audit.tested_rows:,} rows tested; a larger sample may still find an effect."
    )


def rows_used(audit: Audit) -> str:
    """The event and the design, and which rows were not tested. Nothing, if there is nothing."""
    table, data, sentences = audit.table, audit.table.dataset, []
    if data.target.times is not None:
        events = int(data.target.times[1].sum())
        sentences.append(
            f"The event is {named([table.event_name or ''])} = {' or '.join(table.event_labels)}, "
            f"seen in {events:,} of {data.rows:,} rows; the others count as censored."
        )
    sentences += _design(audit)
    if table.rows_without_adjusters:
        sentences.append(
            f"The audit used the {data.rows:,} rows with a value for {named(list(data.adjusted))}, "
            f"and left out {table.rows_without_adjusters:,} without."
        )
    if audit.options.refits != 0 and audit.tested_rows < data.rows:
        sentences.append(f"The tests used {audit.tested_rows:,} of the {data.rows:,} rows.")
    return " ".join(sentences)


def _design(audit: Audit) -> list[str]:
    table, sentences = audit.table, []
    if table.censored_labels:
        sentences.append(
            f"If that includes a competing event ({' or '.join(table.censored_labels)}), the "
            "hazards are cause-specific: they concern the event's rate among those still at risk, "
            "not the share who ever have it."
        )
    if table.entry_name:
        sentences.append(f"A row is at risk only after its {named([table.entry_name])}.")
    if table.exposure_name:
        sentences.append(
            f"The counts are taken as rates per unit of {named([table.exposure_name])}."
        )
    if table.weights_name:
        sentences.append(f"Rows are weighted by {named([table.weights_name])}.")
    if table.rows_without_weight:
        sentences.append(
            f"That leaves out {counted(table.rows_without_weight, 'row')} of weight 0."
        )
    return sentences


def baseline(audit: Audit) -> str:
    verdict = "beats" if beats_baseline(audit) else "does not clearly beat"
    sentences = [f"The forest {verdict} the no-information baseline."]
    for new in audit.skills_for:
        skills = [
            f"{name} {value:z.2f} ({low:z.2f} to {high:z.2f}; "
            f"guessing gets {_GUESSING.get(name, 0)})"
            for name, (value, low, high) in audit.skills_on(new).items()
        ]
        sentences.append(f"On {new} it has not seen, with 95% intervals: {joined(skills)}.")
    return " ".join(sentences)


def beats_baseline(audit: Audit) -> bool:
    return audit.skill.low > (0.5 if audit.table.dataset.target.kind == "times" else 0)


def direction_key(audit: Audit) -> str:
    target, name = audit.table.dataset.target, shortened(audit.table.target_name, 40)
    if target.kind == "classes" and target.classes > 2:
        return ""
    outcome = {
        "times": "an earlier event",
        "counts": f"a higher rate of {name}",
        "classes": f"{name} = {shortened(next(iter(outcomes(audit.table))), 40)}",
    }
    return f"Up means that higher values go with {outcome.get(target.kind, f'higher {name}')}."


def p_text(value: float) -> str:
    return "" if pd.isna(value) else "<1e-10" if value < 1e-10 else f"{value:.2g}"


def share_text(share: float) -> str:
    if 0 < share < 1e-4:
        return "<0.01%"
    return "" if pd.isna(share) else f"{share:.{2 if 0 < share < 0.01 else 1}%}"


def was_scored(audit: Audit) -> pd.DataFrame:
    table = ranked(audit)
    return table[table["verdict"] != verdicts.LEFT_OUT]
