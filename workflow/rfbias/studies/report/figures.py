"""Draw any of a study's planned figures."""

from rfbias.presentation.style import house_style, to_bytes
from rfbias.storage.keys import load
from rfbias.studies.report.planned import PlannedFigure
from rfbias.studies.report.results import StudyResults


def draw_figure(planned: PlannedFigure, found: StudyResults, file_format: str = "") -> bytes:
    plot = found.study.plot
    names = "".join(found.values(planned.cells[0]).variables)
    with house_style(plot.font_size, plot.titles, names):
        figure = load(planned.painter)(found, planned.cells)
        return to_bytes(figure, file_format or plot.format, plot.dpi)
