"""The jobs of an audit under Snakemake. Each reads the table itself."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from rfbias.audits.canonical import Found
from rfbias.audits.inquiry import Inquiry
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
    found = read_stages(block.parents[1], needs, inquiry.variables)
    write_block(block, load(function)(replace(inquiry, span=span_of(block)), found, **arguments))


def read_stages(cache: Path, folders: list[str], variables: int) -> Found:
    stages = [read_blocks(cache / folder, variables) for folder in folders]
    return {name: values for stage in stages for name, values in stage.items()}
