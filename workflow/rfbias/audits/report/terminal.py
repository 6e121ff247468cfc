"""An audit's verdicts as plain text."""

import textwrap

from rfbias.audits.report import answer, cells
from rfbias.audits.result import Audit
from rfbias.presentation.wording import shortened, shortened_apart

MOST_ROWS = 40
WIDTH = 100
_WORDS = ("column", "beyond the others", "related")


def summary(audit: Audit) -> str:
    checks = [
        shortened(f"Check first. {check.topic}: {check.message} {check.advice}", 1000)
        for check in answer.checks(audit)[:MOST_ROWS]
    ]
    *lead, last = (
        textwrap.fill(text, WIDTH, break_on_hyphens=False)
        for text in (*checks, *answer.paragraphs(audit), answer.baseline(audit))
    )
    return "\n\n".join([*lead, _table(audit), last])


def _table(audit: Audit) -> str:
    table = cells.brief(audit, MOST_ROWS)
    names = table.index.map(shortened_apart(audit.variables.index, 24))
    columns = []
    for heading, texts in {"column": names, **table}.items():
        if any(texts):
            width, side = max(map(len, [heading, *texts])), "<" if heading in _WORDS else ">"
            columns.append([f"{text:{side}{width}}" for text in (heading, *texts)])
    lines = ["  ".join(row).rstrip() for row in zip(*columns, strict=True)]
    if (rest := len(audit.variables) - MOST_ROWS) > 0:
        lines.append(f"... and {rest:,} more in variables.csv")
    return "\n".join(filter(None, [*lines, cells.brief_key(table)]))
