"""An audit's verdicts as plain text."""

import textwrap

import pandas as pd

from rfbias.audits.report import answer
from rfbias.audits.result import Audit
from rfbias.audits.verdicts import ADDS_WITH_SET, NOT_TESTED
from rfbias.presentation.wording import shortened

MOST_ROWS = 40
WIDTH = 100


def summary(audit: Audit) -> str:
    checks = [
        shortened(f"Check first: {check.message} {check.advice}", 1000)
        for check in audit.checks[:MOST_ROWS]
    ]
    lead, rest = (
        [textwrap.fill(text, WIDTH, break_on_hyphens=False) for text in texts]
        for texts in (answer.paragraphs(audit), [answer.baseline(audit), *checks])
    )
    return "\n\n".join([*lead, _table(audit), *rest])


def _table(audit: Audit) -> str:
    table = answer.ranked(audit)
    names = [shortened(name, 24) for name in table.index[:MOST_ROWS]]
    width = max(map(len, [*names, "column"]))
    line = f"{{:{width}}}  {{:17}} {{:>6}} {{:>8}}  {{:20}} {{:>8}} {{:>6}} {{:>5}}"
    lines = [
        line.format(
            "column", "beyond the others", "adds", "adj. p", "related", "adj. p", "score", "Gini"
        )
    ]
    for name, row in zip(names, table.itertuples(), strict=False):
        adds = (row.adds, row.adds_p_adjusted)
        if row.adds_verdict == ADDS_WITH_SET:
            adds = (row.joint_adds, row.joint_adds_p_adjusted)
        beyond = "" if row.adds_verdict == NOT_TESTED else row.adds_verdict
        forest = ("", "") if pd.isna(row.score) else (f"{row.score:z.1f}", f"#{row.gini_rank}")
        numbers = (answer.share_text(adds[0]), answer.p_text(adds[1]))
        cells = (name, beyond, *numbers, row.verdict, answer.p_text(row.p_adjusted), *forest)
        lines.append(line.format(*cells).rstrip())
    if len(table) > MOST_ROWS:
        lines.append(f"... and {len(table) - MOST_ROWS:,} more in variables.csv")
    return "\n".join(lines)
