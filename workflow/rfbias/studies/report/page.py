"""A study's report.html."""

from pathlib import Path

from rfbias.inference.intervals import CONFIDENCE
from rfbias.phrases import counted
from rfbias.presentation import page
from rfbias.studies.report import error_findings, experiment_findings, findings, page_tables
from rfbias.studies.report.planned import LATEX_FILES, TABLE_FILES, PlannedFigure, plan_figures
from rfbias.studies.report.results import StudyResults, abbreviations, describe
from rfbias.studies.report.scores import applicable_scores, scores_at
from rfbias.studies.scoring.ranking import PAIRED_CONFIDENCE
from rfbias.studies.scoring.summary import NEGLIGIBLE_RISE, TREND_CONFIDENCE


def render_page(
    found: StudyResults, figures: dict[str, bytes], versions: dict[str, str], command: str
) -> str:
    """One self-contained page. `figures` holds each file's content by its planned name."""
    study, cells = found.study, found.study.cells
    planned = plan_figures(study)
    headline = findings.headline(found, cells)
    return page.render(
        Path(__file__).with_name("study.html"),
        title=f"rfbias study: {study.name}",
        scope=f"{study.design} design, {counted(len(cells), 'cell')} of {found.seeds}",
        headline=headline,
        findings=[text for text in _findings(found) if text and text != headline],
        abbreviations=abbreviations(cells),
        tables=[*TABLE_FILES, *LATEX_FILES],
        figures=[
            {
                "kind": figure.kind,
                "file": f"figures/{name}",
                "description": describe(figure.cells[0]) if len(figure.cells) == 1 else headline,
                "source": _embedded(figure, figures.get(name), found),
            }
            for name, figure in planned.items()
        ],
        trends=page_tables.trend_table(found),
        rankings=page_tables.ranking_tables(found),
        true_variables=page_tables.true_variable_table(found),
        paired_confidence=PAIRED_CONFIDENCE,
        published=page_tables.published_table(found),
        scores=[scores_at(study.alpha)[name] for name in applicable_scores(found, cells)],
        confidence=CONFIDENCE,
        trend_confidence=TREND_CONFIDENCE,
        negligible_rise=NEGLIGIBLE_RISE,
        settings=study.settings,
        versions=versions,
        command=command,
    )


def _findings(found: StudyResults) -> list[str]:
    cells = list(found.study.cells)
    sentences = [error_findings.tests_finding(found, cells)]
    sentences += error_findings.excess_findings(found, cells)
    sentences += error_findings.failure_findings(found, cells)
    sentences += findings.measure_findings(found, cells)
    if measures := [cell for cell in cells if not cell.method.is_test]:
        each = experiment_findings.true_variable_findings(found)
        sentences += each or [experiment_findings.best_score(found, measures, "first")]
        sentences.append(experiment_findings.best_score(found, measures, "auc"))
    sentences.append(experiment_findings.borrowing_finding(found, cells))
    sentences.append(experiment_findings.design_finding(found, cells))
    sentences += error_findings.estimate_findings(found, cells)
    sentences.append(experiment_findings.scorecard_finding(found))
    return sentences


def _embedded(figure: PlannedFigure, content: bytes | None, found: StudyResults) -> str:
    file_format = found.study.plot.format
    if content is not None and page.can_embed(file_format):
        return page.data_uri(content, file_format)
    # Imported late: matplotlib takes longer to load than the page takes to write.
    from rfbias.studies.report.figures import draw_figure

    return page.data_uri(draw_figure(figure, found, "png"), "png")
