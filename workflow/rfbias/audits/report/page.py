"""The audit's self-contained page."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from rfbias.audits.report import answer, cells, figures, methods
from rfbias.audits.report.references import references
from rfbias.audits.result import Audit
from rfbias.audits.verdicts import ADDS_WITH_SET
from rfbias.inference.catalogue import TESTS
from rfbias.phrases import quoted
from rfbias.presentation import page

_INCLUDED = {"columns": "columns.html", "script": "sorting.html"}
"""Named here so that an edit to them redraws the page."""
MOST_ROWS, MOST_LEADING = 5000, 15


@dataclass(frozen=True)
class Origin:
    file: str
    checksum: str
    command: str
    versions: dict[str, str]


def render_for_notebook(audit: Audit) -> str:
    table = cells.brief(audit, MOST_LEADING)
    table["effect"] = [
        f"{cells.effect_text(row)} {row.effect_of}".strip() or row.direction
        for row in audit.variables.loc[table.index].itertuples()
    ]
    return page.render(
        Path(__file__).with_name("notebook.html"),
        paragraphs=[*answer.paragraphs(audit), answer.baseline(audit)],
        figure=page.data_uri(figures.as_file(audit, audit.options.figures[0])[0], "png"),
        checks=answer.checks(audit),
        table=table.loc[:, table.any()].to_html(border=0, index_names=False),
        key=cells.brief_key(table),
    )


def _remarks(row: Any) -> str:
    """The figures of a column's set are told here, so that its cells hold only its own."""
    remarks = [f"Acts with {quoted(row.partner)}." if row.partner else ""]
    if row.joint_share > 0:
        share = cells.share_and_range(row.joint_share, row.joint_share_low, row.joint_share_high)
        remarks.append(f"Its set's share is {share}.")
    if row.adds_verdict == ADDS_WITH_SET:
        adds = cells.share_and_range(row.joint_adds, row.joint_adds_low, row.joint_adds_high)
        remarks.append(
            f"Its set adds {adds}, adjusted p {cells.p_text(row.joint_adds_p_adjusted)}."
        )
    remarks += [f"Stand-ins: {row.stand_ins}." if row.stand_ins else "", row.note]
    return " ".join(filter(None, remarks))


def render_page(audit: Audit, origin: Origin, images: dict[str, bytes]) -> str:
    """`images` has each figure as a PNG."""
    text = methods.paragraph(audit, origin.versions)
    return page.render(
        Path(__file__).with_name("audit.html"),
        title=f"Which columns matter for {audit.table.target_name}?",
        audit=audit,
        origin=origin,
        answer=answer,
        images={name: page.data_uri(image, "png") for name, image in images.items()},
        included=_INCLUDED,
        cells=cells,
        remarks=_remarks,
        methods=text,
        references=references(text),
        rows=list(cells.by_share(audit).itertuples()),
        most_rows=MOST_ROWS,
        test=TESTS[audit.options.test],
        settings={"file": origin.file, **audit.settings},
        versions=origin.versions,
        command=origin.command,
    )
