"""The study's tables for a paper. They need LaTeX's booktabs and longtable."""

import math
from collections.abc import Iterable
from typing import Any

import pandas as pd

from rfbias.inference.intervals import Estimate
from rfbias.presentation.wording import percent, shortened, with_interval
from rfbias.studies.report.results import StudyResults, measure
from rfbias.studies.report.scores import scores_at
from rfbias.studies.scoring.summary import NOT_MEASURABLE

_ESCAPES = str.maketrans(
    {letter: f"\\{letter}" for letter in "#$%&_{}"}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        # These would be read as part of the \\ before them.
        "[": "{[}",
        "*": "{*}",
        "\N{MINUS SIGN}": "$-$",
    }
)
_SCORE_TABLES = (
    ("false_alarms", "power"),
    ("fdr", "fdr_power", "familywise"),
    ("bias", "rmse", "coverage"),
    ("true_bias", "true_rmse", "true_coverage"),
    ("null_bias", "spread_ratio"),
    ("first", "auc", "borrowed"),
)
_UNBOUNDED = (
    "bias",
    "rmse",
    "true_bias",
    "true_rmse",
    "null_bias",
    "spread_ratio",
    "borrowed",
    "slope",
)
_PREAMBLE = "% Needs \\usepackage{booktabs,longtable}, and LuaLaTeX for names in other scripts.\n"
_LONGEST_TEXT = 200
_INTERVALS = "In brackets are 95% Monte Carlo intervals."


def latex_tables(found: StudyResults) -> list[str]:
    """The text of each of LATEX_FILES."""
    labels = {name: score.label for name, score in scores_at(found.study.alpha).items()}
    level = f"Tests are at the level {found.study.alpha:g}. {_INTERVALS}"
    scorecard = [
        _table(found, found.scorecard, {name: labels[name] for name in names}, level)
        for names in _SCORE_TABLES
    ]
    trends = found.summary[found.summary["verdict"] != NOT_MEASURABLE]
    slope = "The change in noise's value for each doubling of its levels, with a 99.9% interval."
    summary = _table(found, trends, {"slope": "Trend"}, slope, "verdict")
    estimates = {name: labels[name] for name in ("bias", "rmse", "coverage")}
    true = {"power": "Power", "above_noise": "Above all noise"}
    variables = [
        _table(found, rows, scores, f"{subject} variables. {level}", "variable")
        for subject, rows, own in (
            ("True", found.true_variables, true),
            ("Null", found.null_variables, {"false_alarms": labels["false_alarms"]}),
        )
        for scores in (own, estimates)
    ]
    return [_PREAMBLE + "".join(tables) for tables in (scorecard, [summary], variables)]


def _table(
    found: StudyResults, rows: pd.DataFrame, scores: dict[str, str], caption: str, *more: str
) -> str:
    """Without the scores, and the rows, that are empty. A setting heads its rows."""
    scores = {name: label for name, label in scores.items() if rows[name].notna().any()}
    if not scores:
        return ""
    rows = rows.dropna(subset=list(scores), how="all")
    texts = ["importance", *["encoding"] * (len(found.study.encodings) > 1), *more]
    counts = ["seeds"] * bool((rows["seeds"] != found.study.seeds).any())
    if "lacking" in rows and rows["lacking"].any():
        rows, counts = rows.assign(lacking=rows["lacking"].map(percent)), [*counts, "lacking"]
    headings = ["Method", *map(str.capitalize, [*texts[1:], *counts]), *scores.values()]
    body = []
    for setting, own in rows.groupby("setting", sort=False, observed=True):
        if setting:
            body.append(
                rf"\addlinespace\multicolumn{{{len(headings)}}}{{l}}"
                rf"{{\emph{{{_escaped(setting)}}}}} \\*"
            )
        for row in own.to_dict("records"):
            row["importance"] = measure(row["importance"]).label
            named = [_escaped(row[name]) for name in (*texts, *counts)]
            body.append(_row([*named, *(_estimate(row, name) for name in scores)]))
    return "\n".join(
        [
            "\n{\\small\\setlength{\\tabcolsep}{4pt}",
            rf"\begin{{longtable}}{{{'l' * len(texts)}{'r' * (len(counts) + len(scores))}}}",
            rf"\caption{{{_escaped(f'{found.study.name}, {found.seeds}. {caption}', 1000)}}} \\",
            *(
                rf"\toprule {_row(map(_escaped, headings))} \midrule {end}"
                for end in (r"\endfirsthead", r"\endhead")
            ),
            r"\bottomrule \endfoot",
            *body,
            "\\end{longtable}}\n",
        ]
    )


def _row(entries: Iterable[str]) -> str:
    return " & ".join(entries) + r" \\"


def _estimate(row: dict[str, Any], name: str) -> str:
    estimate = Estimate.from_columns(row, name)
    if math.isnan(estimate.value):
        return "--"
    is_share = name not in _UNBOUNDED
    text = "{:.3f} ({:.3f} to {:.3f})".format(*estimate) if is_share else with_interval(*estimate)
    value, _, interval = _escaped(text).partition(" ")
    return rf"{value} {{\scriptsize {interval.replace(' to', ',')}}}" if interval else value


def _escaped(text: object, limit: int = _LONGEST_TEXT) -> str:
    return shortened(str(text), limit).translate(_ESCAPES)
