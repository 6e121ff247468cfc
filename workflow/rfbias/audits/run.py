"""All the stages of an audit in one process: in memory, or through the cache that jobs fill too."""

from collections.abc import Callable, Iterable
from concurrent.futures import Future
from dataclasses import replace
from functools import reduce
from operator import or_

from threadpoolctl import threadpool_limits

from rfbias.audits.config import AnalysisOptions
from rfbias.audits.found import Found
from rfbias.audits.inquiry import Inquiry
from rfbias.audits.plan import AuditPlan
from rfbias.audits.progress import Progress
from rfbias.audits.stages import STAGES, wanted_stages
from rfbias.storage.blocks import read_blocks, span_of, write_block
from rfbias.storage.keys import load
from rfbias.threads import idle, in_order

# The Python interface draws no page.
lazy from rfbias.audits.publish import write_results

_STEP_SECONDS = 3


def run_stages(inquiry: Inquiry, options: AnalysisOptions, names: Iterable[str] = ()) -> Found:
    """What these stages find; by default, all that the options call for."""
    shape = inquiry.dataset.shape
    seconds = {n: STAGES[n].seconds(options, shape) for n in names or wanted_stages(options)}

    def run(name: str, needed: Found) -> Found:
        stage = STAGES[name]
        with progress.part(stage.doing, seconds[name]) as tick:
            arguments = stage.arguments(options, shape)
            return load(stage.function)(replace(inquiry, tick=tick), needed, **arguments)

    with Progress(sum(seconds.values()), delay=_STEP_SECONDS) as progress:
        return _side_by_side(run, [*seconds], inquiry.threads)


def run_plan(plan: AuditPlan, threads: int) -> None:
    """Compute the blocks that are missing, with a progress bar, and write the results."""
    inquiry = Inquiry.of(plan.source.table.dataset, plan.options.seed, threads)
    due = {
        name: [block for block in plan.blocks(name, _STEP_SECONDS, threads) if not block.exists()]
        for name in plan.stages
    }
    seconds = {block: plan.seconds(name, span_of(block)) for name in due for block in due[name]}

    def run(name: str, needed: Found) -> Found:
        for block in due[name]:
            with progress.part(STAGES[name].doing, seconds[block]) as tick:
                part = replace(inquiry, span=span_of(block), tick=tick)
                write_block(
                    block, load(STAGES[name].function)(part, needed, **plan.arguments(name))
                )
        return read_blocks(plan.stage_folder(name), inquiry.variables)

    with Progress(sum(seconds.values())) as progress:
        found = _side_by_side(run, plan.stages, threads)
        with progress.part("Writing the report", 0):
            write_results(plan.report.marker, plan.source, plan.options, inquiry, found)


def _side_by_side(run: Callable[[str, Found], Found], names: list[str], threads: int) -> Found:
    """A stage starts once those that it needs are done. Forests fill the cores that tests leave."""
    done = {name: Future[Found]() for name in names}

    def when_ready(name: str) -> Found:
        try:
            with idle():
                needed = [done[other].result() for other in STAGES[name].needs]
            done[name].set_result(run(name, reduce(or_, needed, Found())))
        except BaseException as error:
            done[name].set_exception(error)
        return done[name].result()

    # Threads that import at once can meet a module that is half loaded.
    for name in names:
        load(STAGES[name].function)
    # The stages set this limit too. It is the whole process's, so none may lift it on leaving.
    with threadpool_limits(1):
        return reduce(or_, in_order(when_ready, names, threads, len(names)), Found())
