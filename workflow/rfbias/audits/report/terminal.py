"""An audit's verdicts as plain text."""

import textwrap

import pandas as pd

from rfbias.audits.report import answer
from rfbias.audits.result import Audit
from rfbias.presentation.wording import shortened

MOST_ROWS = 40
WIDTH = 100


def summary(audit: Audit) -> str:
    table = answer.ranked(audit)
    names = [shortened(name, 32) for name in table.index[:MOST_ROWS]]
    width = max(map(len, [*names, "column"]))
    lines = [f"{'column':{width}}  {'levels':>7}  Gini rank   score  adjusted p  verdict"]
    for name, row in zip(names, table.itertuples(), strict=False):
        rank, score = ("", "") if pd.isna(row.score) else (row.gini_rank, f"{row.score:z.1f}")
        lines.append(
            f"{name:{width}}  {row.levels:>7,}  {rank:>9}  {score:>6}  "
            f"{answer.p_text(row.p_adjusted):>10}  {row.verdict}"
        )
    if len(table) > MOST_ROWS:
        lines.append(f"... and {len(table) - MOST_ROWS:,} more in variables.csv")
    paragraphs = [" ".join(answer.three_sentences(audit)), answer.baseline(audit)]
    for check in audit.checks[:MOST_ROWS]:
        rerun = f" Re-run with: {check.option}" if check.option else ""
        paragraphs.append(shortened(f"Check first: {check.message}{rerun}", 1000))
    wrapped = [textwrap.fill(text, WIDTH, break_on_hyphens=False) for text in paragraphs]
    return "\n\n".join(["\n".join(lines), *wrapped])
