"""The audit's self-contained page."""

from dataclasses import dataclass
from pathlib import Path

from rfbias.audits.report import answer, figures
from rfbias.audits.result import Audit
from rfbias.audits.stages import most_refits
from rfbias.inference.catalogue import TESTS
from rfbias.inference.sizes import tested_rows
from rfbias.presentation import page
from rfbias.presentation.style import house_style, to_bytes

MOST_ROWS = 200
_FONT_SIZE, _DPI = 10, 150


@dataclass(frozen=True)
class Origin:
    file: str
    checksum: str
    command: str
    versions: dict[str, str]


def render_page(audit: Audit, origin: Origin) -> str:
    with house_style(_FONT_SIZE):
        comparison, effects = (
            figure and page.data_uri(to_bytes(figure, "png", _DPI), "png")
            for figure in (figures.gini_beside_score(audit), figures.top_effects(audit))
        )
    table, variables = answer.ranked(audit), len(audit.table.dataset.names)
    return page.render(
        Path(__file__).with_name("audit.html"),
        title=f"Which columns matter for {audit.table.target_name}?",
        audit=audit,
        origin=origin,
        answer=answer,
        comparison=comparison,
        effects=effects,
        adding=list(table[answer.is_adding(table)].itertuples()),
        rows=list(table.itertuples()),
        most_rows=MOST_ROWS,
        test=TESTS[audit.options.test],
        most_refits=most_refits(audit.options, variables),
        tested_rows=tested_rows(variables),
        settings={"file": origin.file, **audit.options.model_dump()},
        versions=origin.versions,
        command=origin.command,
    )
