"""Draw a study's figures and write its page."""

import shlex
from pathlib import Path
from typing import Any

import pyarrow.parquet as pq
import yaml

from rfbias.analysis.scorecard import scorecard
from rfbias.analysis.summary import summarise
from rfbias.config.study import parse_study
from rfbias.pipeline.blocks import read_block
from rfbias.pipeline.files import write
from rfbias.pipeline.forking import map_in_processes
from rfbias.pipeline.ownership import Job
from rfbias.pipeline.publishing import publishing
from rfbias.pipeline.study.plan import StudyPlan
from rfbias.pipeline.versions import versions
from rfbias.report.study.figures import draw_figure
from rfbias.report.study.page import render_page


def publish(settings: dict[str, Any], marker: str, threads: int) -> None:
    """Write figures/, report.html and the config that repeats the run."""
    plan = StudyPlan(parse_study({}, settings))
    text = ["setting", "encoding", "importance", "variable", "kind"]
    results = pq.ParquetFile(plan.tables[0], read_dictionary=text).read().to_pandas()
    gains = read_block(plan.root_gains[0]).to_pandas() if plan.root_gains else None
    evidence = (plan.study, results, summarise(results), scorecard(results), gains)

    names = [path.name for path in plan.figures]
    drawn = map_in_processes(lambda name: draw_figure(name, *evidence), names, threads)
    engines = {cell.forest["engine"] for cell in plan.study.cells}
    used = versions(*["scikit-learn"] * ("sklearn" in engines))
    command = (
        f"rfbias run --cores 8 --configfile {shlex.quote((plan.folder / 'config.yaml').as_posix())}"
    )
    html = render_page(*evidence, dict(zip(names, drawn, strict=True)), used, command)

    record = {"settings": settings, "versions": used}
    config = yaml.safe_dump(settings, sort_keys=False, allow_unicode=True)
    with publishing(Path(marker), Job(), [*plan.figures, *plan.pages], record) as drafts:
        for draft, content in zip(drafts, [*drawn, html, config], strict=False):
            write(draft, content)
