"""The audit's self-contained page."""

from dataclasses import dataclass
from pathlib import Path

from rfbias.audits.report import answer, figures
from rfbias.audits.result import Audit
from rfbias.audits.stages import applied_test, most_refits
from rfbias.audits.verdicts import MATTERS
from rfbias.inference.catalogue import TESTS
from rfbias.inference.sizes import MOST_TESTED_ROWS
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
    table = answer.ranked(audit)
    table["beyond"] = table.apply(answer.adds_beyond_others, axis=1)
    matters = table[table["verdict"] == MATTERS]
    sets = table[table["set"] != ""].groupby("set", sort=False)
    variables = len(audit.table.dataset.names)
    return page.render(
        Path(__file__).with_name("audit.html"),
        title=f"Which columns matter for {audit.table.target_name}?",
        audit=audit,
        origin=origin,
        sentences=answer.three_sentences(audit),
        baseline=answer.baseline(audit),
        comparison=comparison,
        effects=effects,
        rows=list(table.head(MOST_ROWS).itertuples()),
        hidden_rows=max(len(table) - MOST_ROWS, 0),
        matters=len(matters),
        adding=matters.index[matters["beyond"] == "yes"].tolist(),
        sets=[(members.index.tolist(), members.iloc[0]) for _, members in sets][:MOST_ROWS],
        named=answer.named,
        p_text=answer.p_text,
        test=TESTS[applied_test(audit.options, variables)],
        most_refits=most_refits(audit.options, variables),
        most_tested_rows=MOST_TESTED_ROWS,
        settings={"file": origin.file, **audit.options.model_dump()},
        versions=origin.versions,
        command=origin.command,
    )
