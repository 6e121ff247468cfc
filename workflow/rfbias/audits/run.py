"""All the stages of an audit in one process: in memory, or through the cache that jobs fill too."""

import sys
from collections.abc import Iterable
from dataclasses import replace
from functools import partial

from tqdm import tqdm

from rfbias.audits.config import AnalysisOptions
from rfbias.audits.found import Found
from rfbias.audits.inquiry import Inquiry
from rfbias.audits.plan import AuditPlan
from rfbias.audits.stages import STAGES, wanted_stages
from rfbias.storage.blocks import read_blocks, span_of, write_block
from rfbias.storage.keys import load

_STEP_SECONDS = 3
_BAR = "{desc:<32} {percentage:3.0f}% |{bar:24}| {elapsed} so far, {remaining} to go"


def run_stages(inquiry: Inquiry, options: AnalysisOptions, names: Iterable[str] = ()) -> Found:
    """What these stages find; by default, all that the options call for."""
    found, shape = Found(), inquiry.dataset.shape
    seconds = {
        STAGES[n]: STAGES[n].seconds(options, shape) for n in names or wanted_stages(options)
    }
    with _bar(sum(seconds.values()), delay=_STEP_SECONDS) as bar:
        for stage, typical in seconds.items():
            bar.set_description_str(stage.doing, refresh=False)
            end, part = bar.n + typical, replace(inquiry, tick=partial(_advance, bar, typical))
            found |= load(stage.function)(part, found, **stage.arguments(options, shape))
            bar.update(end - bar.n)
    return found


def run_plan(plan: AuditPlan, threads: int) -> None:
    """Compute the blocks that are missing, with a progress bar, and write the results."""
    table, found = plan.source.table, Found()
    inquiry = Inquiry.of(table.dataset, plan.options.seed, threads)
    due = {
        name: [block for block in plan.blocks(name, _STEP_SECONDS, threads) if not block.exists()]
        for name in plan.stages
    }
    seconds = {block: plan.seconds(name, span_of(block)) for name in due for block in due[name]}
    with _bar(sum(seconds.values())) as bar:
        for name, blocks in due.items():
            for block in blocks:
                stage, end = STAGES[name], bar.n + seconds[block]
                bar.set_description_str(stage.doing)
                tick = partial(_advance, bar, seconds[block])
                part = replace(inquiry, span=span_of(block), tick=tick)
                write_block(block, load(stage.function)(part, found, **plan.arguments(name)))
                bar.update(end - bar.n)
            found |= read_blocks(plan.stage_folder(name), inquiry.variables)
        bar.set_description_str("Writing the report")
        # Imported late, as the Python interface draws no page.
        from rfbias.audits.publish import write_results

        write_results(plan.report.marker, plan.source, plan.options, inquiry, found)


def _bar(seconds: float, delay: float = 0) -> tqdm:
    """tqdm takes None to mean "only on a terminal", and a notebook is none."""
    disable = False if "ipykernel" in sys.modules else None
    return tqdm(
        total=seconds * 1.01, bar_format=_BAR, leave=False, smoothing=0, delay=delay,
        disable=disable,
    )  # fmt: skip


def _advance(bar: tqdm, seconds: float, share: float) -> None:
    bar.update(seconds * share)
