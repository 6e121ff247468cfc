"""The job that draws a study's figures and writes its page."""

import shlex
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow.parquet as pq
import yaml

from rfbias.storage.blocks import read_blocks
from rfbias.storage.files import write
from rfbias.storage.ownership import Owner
from rfbias.storage.publishing import publishing
from rfbias.storage.user_code import fingerprint
from rfbias.storage.versions import versions
from rfbias.studies.config import parse_study
from rfbias.studies.designs.catalogue import DESIGNS
from rfbias.studies.report.figures import draw_figure
from rfbias.studies.report.forking import map_in_processes
from rfbias.studies.report.latex import latex_tables
from rfbias.studies.report.page import render_page
from rfbias.studies.report.planned import plan_figures
from rfbias.studies.report.results import StudyResults
from rfbias.studies.scoring.scorecard import scorecard
from rfbias.studies.scoring.summary import summarise


def publish(
    marker: Path, threads: int, names: list[str], settings: dict[str, Any], root_gains: str
) -> None:
    """Write the figures, LaTeX, page and, if it is among `names`, the config of the run."""
    folder, study = marker.parents[1], parse_study({}, settings)
    text = ["setting", "encoding", "importance", "variable", "kind", "failure"]
    values = pq.ParquetFile(folder / "importances.parquet", read_dictionary=text).read().to_pandas()
    gains = pd.DataFrame(read_blocks(folder / "cache" / root_gains, 1)) if root_gains else None
    seconds = pd.read_csv(folder / "summary.csv")["seconds_per_fit"][: len(study.cells)].tolist()
    cards = scorecard(values, study.alpha)
    found = StudyResults(study, values, summarise(values), cards, gains, seconds)

    planned = plan_figures(study)
    drawn = map_in_processes(lambda name: draw_figure(planned[name], found), list(planned), threads)
    libraries = [library for cell in study.cells for library in cell.method.libraries]
    used = versions(*libraries, *(() if study.design in DESIGNS else fingerprint(study.design)[1]))
    command = f"rfbias run --cores 8 --configfile {shlex.quote(f'{folder.as_posix()}/config.yaml')}"
    html = render_page(found, dict(zip(planned, drawn, strict=True)), used, command)
    config = yaml.safe_dump(settings, sort_keys=False, allow_unicode=True)
    with publishing(marker, Owner(), names, {"settings": settings, "versions": used}) as drafts:
        for draft, content in zip(
            drafts, [*drawn, *latex_tables(found), html, config], strict=False
        ):
            write(draft, content)
