"""What an audit found, in sentences. The page and the terminal say the same."""

import pandas as pd

from rfbias.audits import verdicts
from rfbias.audits.checks.check import Check
from rfbias.audits.effects import outcomes
from rfbias.audits.report import cells
from rfbias.audits.result import Audit
from rfbias.audits.verdicts import (
    ADDS,
    ADDS_WITH_SET,
    CANNOT_TELL,
    LOOKS_IMPORTANT,
    MATTERS,
    NO_EVIDENCE,
)
from rfbias.phrases import counted
from rfbias.presentation.wording import joined, percent, shortened, shortened_apart

MOST_NAMED, MOST_SIZED = 6, 3
_GUESSING = {"AUC": 0.5, "concordance": 0.5}


def ranked(audit: Audit) -> pd.DataFrame:
    """What adds, by how much; then by share."""
    table = cells.by_share(audit)
    adds, with_set = (table["adds_verdict"] == verdict for verdict in (ADDS, ADDS_WITH_SET))
    keys = {
        "adds": table["adds"].where(adds, -1),
        "with_set": table["joint_adds"].where(with_set, -1),
    }
    return cells.in_falling_order(table, keys)


def names_with(audit: Audit, verdict: str, column: str = "verdict") -> list[str]:
    table = ranked(audit)
    return table.index[table[column] == verdict].tolist()


def only_related(audit: Audit, adds_verdict: str = NO_EVIDENCE) -> list[str]:
    table = ranked(audit)
    is_chosen = (table["verdict"] == MATTERS) & (table["adds_verdict"] == adds_verdict)
    return table.index[is_chosen].tolist()


def named(audit: Audit, names: list[str]) -> str:
    """A name is cut so that it differs from all the table's others."""
    short = shortened_apart([*audit.variables.index, *names], 60)
    shown = [
        f"\N{LEFT DOUBLE QUOTATION MARK}{short[name]}\N{RIGHT DOUBLE QUOTATION MARK}"
        for name in names[:MOST_NAMED]
    ]
    return joined(shown + [f"{len(names) - MOST_NAMED:,} more"] * (len(names) > MOST_NAMED))


def checks(audit: Audit) -> list[Check]:
    """Dependence comes last, as it has been allowed for."""
    return sorted(audit.checks, key=lambda check: check is audit.dependence)


def paragraphs(audit: Audit) -> list[str]:
    if audit.options.refits == 0:
        found = [
            f"No column was tested against {named(audit, [audit.table.target_name])}, as refits is "
            "0. Run again without that option for p-values and verdicts.",
            _shares(audit),
        ]
    else:
        rest = (_what_is_in_doubt(audit), _what_looks_important(audit), _what_is_open(audit))
        found = [
            _what_adds(audit),
            _shares(audit),
            " ".join(filter(None, [_effects(audit), _pairs(audit)])),
            _what_is_related(audit),
            " ".join(filter(None, rest)),
        ]
    return list(filter(None, [*found, rows_used(audit)]))


def _what_adds(audit: Audit) -> str:
    adding, adjusted = names_with(audit, ADDS, "adds_verdict"), audit.table.dataset.adjusted
    tested = counted(len(audit.table.dataset.names) - len(adjusted), "column")
    start = f"Given {named(audit, list(adjusted))}, of" if adjusted else "Of"
    claim = (
        f"to what the others say about {named(audit, [audit.table.target_name])} (false discovery "
        f"rate {percent(audit.options.fdr)})"
    )
    sentence = f"{start} {tested} tested, none is confirmed on its own to add {claim}."
    if adding:
        verb = "adds" if len(adding) == 1 else "add"
        sentence = (
            f"{start} {tested} tested, {len(adding):,} {verb} {claim}: {named(audit, adding)}."
        )
    if with_set := names_with(audit, ADDS_WITH_SET, "adds_verdict"):
        verb = "adds together with the columns that stand in for it"
        verb = (
            verb
            if len(with_set) == 1
            else "add only as sets, whose members stand in for each other"
        )
        sentence += f" {named(audit, with_set)} {verb}."
    rest = [name for name in audit.enough if name not in (*adding, *with_set)]
    if set(rest) & set(names_with(audit, MATTERS)):
        also = "also " if adding or with_set else ""
        sentence += f" One model that fits {also}uses {named(audit, rest)}."
    return sentence


def _shares(audit: Audit) -> str:
    table = cells.by_share(audit).query("share > 0")
    if table.empty:
        return ""
    leading = table[:MOST_SIZED]
    parts = [
        f"{named(audit, [name])} {cells.share_text(leading['share'][name])}"
        for name in leading.index
    ]
    total = cells.share_text(audit.variables["share"].sum())
    what = " in log-rank scores" if audit.table.dataset.target.kind == "times" else ""
    sentence = f"The confirmed columns explain {total} of the variation{what}"
    if len(table) == 1:
        return f"{sentence}, all of it the share of {named(audit, table.index.tolist())}."
    sentence += f". Their shares sum to that, and the largest are {joined(parts)}."
    if (totals := table["joint_share"]).max() >= leading["share"].min():
        members = audit.variables.index[audit.variables["set"] == table["set"][totals.idxmax()]]
        sentence += (
            f" The set of {named(audit, members.tolist())} has {cells.share_text(totals.max())}."
        )
    return sentence


def _effects(audit: Audit) -> str:
    adding = audit.variables.loc[names_with(audit, ADDS, "adds_verdict")].dropna(subset="effect")
    parts = []
    for row in adding[:MOST_NAMED].itertuples():
        name, unit = named(audit, [row.Index]), shortened(row.effect_of, 80)
        of = f"{unit} of {name}" if unit.startswith("per ") else f"for {name}, {unit}"
        parts.append(f"{cells.effect_text(row)} {of}")
    if not parts:
        return ""
    kind = shortened(next(iter(cells.effect_names(audit).values())), 120)
    return f"Given the others, with 95% intervals, the {kind} is {'; '.join(parts)}."


def pairs(audit: Audit) -> list[tuple[str, str]]:
    """The columns that matter, each with its partner; a pair comes once."""
    partners = audit.variables.loc[names_with(audit, MATTERS), "partner"]
    return list({frozenset(pair): pair for pair in partners.items() if pair[1]}.values())


def _pairs(audit: Audit) -> str:
    parts = [named(audit, list(pair)) for pair in pairs(audit)[:MOST_SIZED]]
    if not parts:
        return ""
    rest = "".join(f" So do {part}." for part in parts[1:])
    return f"{parts[0]} act together: the effect of each depends on the other.{rest}"


def _what_is_related(audit: Audit) -> str:
    if not names_with(audit, MATTERS):
        return "None is confirmed as related to it."
    if not (related := only_related(audit)):
        return ""
    return (
        f"Related to it, but with no evidence of adding: {named(audit, related)}. That does not "
        f"make {'it' if len(related) == 1 else 'them'} useless: other columns may carry the same "
        "information, or the rows may be too few to tell."
    )


def _what_is_in_doubt(audit: Audit) -> str:
    questions = {
        "is related": names_with(audit, CANNOT_TELL),
        "adds, though it is related": only_related(audit, CANNOT_TELL),
    }
    parts = [
        f"whether {'each of ' if names[1:] else ''}{named(audit, names)} {question}"
        for question, names in questions.items()
        if names
    ]
    if not parts:
        return ""
    return (
        f"The audit cannot tell {', nor '.join(parts)}. That would be confirmed in independent "
        "rows, but these rows cannot settle it."
    ) + (" Columns in doubt have no share." if questions["is related"] else "")


def _what_looks_important(audit: Audit) -> str:
    if not (looks := names_with(audit, LOOKS_IMPORTANT)):
        return ""
    verb = "looks" if len(looks) == 1 else "look"
    where = "in your model" if audit.has_model else "on Gini"
    return (
        f"{named(audit, looks)} only {verb} important: high {where}, but not supported by the test."
    )


def _what_is_open(audit: Audit) -> str:
    if not (unknown := names_with(audit, NO_EVIDENCE)):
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
            f"The event is {named(audit, [table.event_name or ''])} = "
            f"{' or '.join(table.event_labels)}, seen in {events:,} of {data.rows:,} rows; the "
            "others count as censored."
        )
    sentences += _design(audit)
    if table.rows_without_adjusters:
        sentences.append(
            f"The audit used the {data.rows:,} rows with a value for "
            f"{named(audit, list(data.adjusted))}, and left out {table.rows_without_adjusters:,} "
            "without."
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
        sentences.append(f"A row is at risk only after its {named(audit, [table.entry_name])}.")
    if table.exposure_name:
        sentences.append(
            f"The counts are taken as rates per unit of {named(audit, [table.exposure_name])}."
        )
    if table.weights_name:
        sentences.append(f"Rows are weighted by {named(audit, [table.weights_name])}.")
    if table.rows_without_weight:
        sentences.append(
            f"That leaves out {counted(table.rows_without_weight, 'row')} of weight 0."
        )
    return sentences


def baseline(audit: Audit) -> str:
    verdict = "beat" if beats_baseline(audit) else "do not clearly beat"
    sentences = [f"Predictions from the columns {verdict} the no-information baseline."]
    for new in audit.skills_for:
        skills = [
            f"{name} {value:z.2f} ({low:z.2f} to {high:z.2f}; "
            f"guessing gets {_GUESSING.get(name, 0)})"
            for name, (value, low, high) in audit.skills_on(new).items()
        ]
        sentences.append(f"On new {new}, with 95% intervals: {joined(skills)}.")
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


def was_scored(audit: Audit) -> pd.DataFrame:
    table = ranked(audit)
    return table[table["verdict"] != verdicts.LEFT_OUT]
