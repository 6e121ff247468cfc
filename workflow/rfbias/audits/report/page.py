"""The audit's self-contained page."""

from dataclasses import dataclass
from pathlib import Path

from rfbias.audits.report import answer, figures, methods
from rfbias.audits.result import Audit
from rfbias.audits.verdicts import is_adding
from rfbias.inference.catalogue import TESTS
from rfbias.presentation import page

_INCLUDED = "sorting.html"
"""Named here so that an edit to it redraws the page."""
MOST_ROWS, MOST_LEADING = 5000, 15


@dataclass(frozen=True)
class Origin:
    file: str
    checksum: str
    command: str
    versions: dict[str, str]


def render_for_notebook(audit: Audit) -> str:
    wanted = ["adds_verdict", "adds", "adds_p_adjusted", "verdict", "p_adjusted", "direction"]
    wanted += ["model_importance", "model_shuffled"] if audit.has_model else ["score", "gini"]
    table = answer.ranked(audit)[wanted][:MOST_LEADING]
    return page.render(
        Path(__file__).with_name("notebook.html"),
        paragraphs=[*answer.paragraphs(audit), answer.baseline(audit)],
        figure=page.data_uri(figures.as_file(audit, audit.options.figures[0])[0], "png"),
        checks=audit.checks,
        table=table.to_html(na_rep="", float_format="{:.3g}".format, border=0),
    )


def render_page(audit: Audit, origin: Origin, images: dict[str, bytes]) -> str:
    """`images` has each figure as a PNG."""
    text = methods.paragraph(audit, origin.versions)
    table = answer.ranked(audit)
    return page.render(
        Path(__file__).with_name("audit.html"),
        title=f"Which columns matter for {audit.table.target_name}?",
        audit=audit,
        origin=origin,
        answer=answer,
        images={name: page.data_uri(image, "png") for name, image in images.items()},
        script=_INCLUDED,
        methods=text,
        references=methods.references(text),
        most_leading=MOST_LEADING,
        adding=list(table[is_adding(table)].itertuples()),
        rows=list(table.itertuples()),
        most_rows=MOST_ROWS,
        test=TESTS[audit.options.test],
        settings={"file": origin.file, **audit.settings},
        versions=origin.versions,
        command=origin.command,
    )
