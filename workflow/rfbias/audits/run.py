"""All the stages of an audit in one process: in memory, or through the cache that jobs fill too."""

from collections.abc import Iterable
from dataclasses import replace

from tqdm import tqdm

from rfbias.audits.canonical import Found
from rfbias.audits.config import AnalysisOptions
from rfbias.audits.inquiry import Inquiry
from rfbias.audits.plan import AuditPlan
from rfbias.audits.stages import STAGES
from rfbias.storage.blocks import read_blocks, span_of, write_block
from rfbias.storage.keys import load
from rfbias.tables.dataset import Dataset

_STEP_SECONDS = 3
_BAR = "{desc:<32} {percentage:3.0f}% |{bar:24}| {elapsed} so far, {remaining} to go"


def run_stages(
    dataset: Dataset, options: AnalysisOptions, threads: int = 1, names: Iterable[str] = STAGES
) -> tuple[tuple[str, ...], Found]:
    """What the stages find, and the names of the variables in its order."""
    inquiry, found = Inquiry.of(dataset, options.seed, threads), Found()
    shape = dataset.shape
    for stage in map(STAGES.__getitem__, names):
        found |= load(stage.function)(inquiry, found, **stage.arguments(options, shape))
    return inquiry.dataset.names, found


def run_plan(plan: AuditPlan, threads: int) -> None:
    """Compute the blocks that are missing, with a progress bar, and write the results."""
    table, found = plan.source.table, Found()
    inquiry = Inquiry.of(table.dataset, plan.options.seed, threads)
    due = {
        name: [block for block in plan.blocks(name, _STEP_SECONDS, threads) if not block.exists()]
        for name in STAGES
    }
    seconds = {block: plan.seconds(name, span_of(block)) for name in due for block in due[name]}
    with tqdm(total=sum(seconds.values()) * 1.01, bar_format=_BAR, leave=False, smoothing=0) as bar:
        for name, stage in STAGES.items():
            for block in due[name]:
                bar.set_description_str(stage.doing)
                part = replace(inquiry, span=span_of(block))
                write_block(block, load(stage.function)(part, found, **plan.arguments(name)))
                bar.update(seconds[block])
            found |= read_blocks(plan.stage_folder(name), inquiry.variables)
        bar.set_description_str("Writing the report")
        # Imported late, as the Python interface draws no page.
        from rfbias.audits.publish import write_results

        write_results(plan.report.marker, plan.report.names, plan.source, plan.options, found)
