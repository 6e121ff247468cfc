"""The jobs of an audit under Snakemake. Each reads the table itself."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from rfbias.audits.config import AnalysisOptions
from rfbias.audits.found import Found
from rfbias.audits.inquiry import Inquiry
from rfbias.audits.plan import AuditPlan
from rfbias.audits.run import run_plan
from rfbias.audits.source import TableSource
from rfbias.storage.blocks import read_blocks, span_of, write_block
from rfbias.storage.keys import load


def run_stage(
    block: Path,
    threads: int,
    source: dict[str, Any],
    function: str,
    arguments: dict[str, Any],
    seed: int,
    needs: list[str],
) -> None:
    inquiry = Inquiry.of(TableSource(**source).table.dataset, seed, threads)
    found = Found()
    for folder in needs:
        found |= read_blocks(block.parents[1] / folder, inquiry.variables)
    write_block(block, load(function)(replace(inquiry, span=span_of(block)), found, **arguments))


def publish(
    marker: Path,
    threads: int,
    source: dict[str, Any],
    options: dict[str, Any],
    data: str,
    **_: list[str],
) -> None:
    """Also computes any stage that no job has."""
    read = TableSource(**source)
    shape = read.table.dataset.shape
    run_plan(AuditPlan(marker.parents[1], read, AnalysisOptions(**options), shape, data), threads)
