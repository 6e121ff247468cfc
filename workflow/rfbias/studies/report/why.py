"""The best root-split gain on noise, measured and in theory."""

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from rfbias.presentation.style import ENCODING_COLOURS, Sheet, encoding_style, legend_entry
from rfbias.studies.config import Cell
from rfbias.studies.report.findings import why_finding
from rfbias.studies.report.results import StudyResults
from rfbias.studies.report.theory import expected_root_gain

_SPLITS = {
    "factor": "factor: best subset, about (2/π)(k \N{MINUS SIGN} 1) + 1",
    "onehot": "onehot: best of k single levels",
    "integer": "integer: best of k \N{MINUS SIGN} 1 ordered cuts",
}
_THEORY_POINTS = 32


def why_figure(found: StudyResults, cells: list[Cell]) -> Figure:
    gains = found.root_gains
    sheet = Sheet(
        why_finding(found) or "The best split of noise, in theory",
        "Points: measured means, with two standard errors. Lines: theory for a large node.",
        (1, 2),
        (30, 21),
        legend=[legend_entry(text, **encoding_style(name)) for name, text in _SPLITS.items()],
        left=5.5,
    )
    most = int(found.values(cells[0]).levels.max() if gains is None else gains["levels"].max())
    levels = np.unique(np.geomspace(2, max(most, 3), _THEORY_POINTS).round().astype(int)).tolist()
    together, close_up = sheet.axes[0]
    for encoding in _SPLITS:
        theory = expected_root_gain(encoding, levels)
        # Beside the subsets' straight line, the bend of the other two is hard to see.
        for ax in [together] if encoding == "factor" else [together, close_up]:
            ax.plot(levels, theory, color=ENCODING_COLOURS[encoding], linewidth=1.1)
            if gains is not None:
                own = gains[gains["encoding"] == encoding]
                k, mean, error = own[["levels", "mean", "se"]].to_numpy(float).T
                ax.plot(k, mean, linestyle="", markersize=3.5, **encoding_style(encoding))
                ax.vlines(k, mean - 2 * error, mean + 2 * error, color=ENCODING_COLOURS[encoding])
    for ax, name in ((together, "All encodings"), (close_up, "Close-up without factor")):
        sheet.name_panel(ax, name)
        ax.set_xlabel("Number of levels, k")
        ax.xaxis.set_major_locator(MaxNLocator(7, integer=True, steps=[1, 2, 5, 10]))
        ax.set_ylim(bottom=0)
    together.set_ylabel("Best root-split gain (chi-square units)")
    return sheet.figure
