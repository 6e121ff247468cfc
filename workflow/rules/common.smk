import os
import shutil
import sys
from pathlib import Path

from snakemake.utils import min_version

min_version("9.27")

TOP = Path(workflow.current_basedir).parents[1]
AS_MODULE = TOP != Path(workflow.basedir)

# A checkout runs its own library, whatever else is installed.
sys.path.insert(0, str(TOP / "workflow"))

from rfbias.audits.stages import STAGES
from rfbias.errors import FAULTS, explain
from rfbias.internals import cancel_idle_timers
from rfbias.measures.needs import Cost, job_seconds
from rfbias.planning import StudyPlan, plan_run
from rfbias.storage.files import claim, write
from rfbias.storage.job import write_orders
from rfbias.storage.keys import digest

plan = plan_run(config, AS_MODULE, in_job=not workflow.is_main_process)
IS_STUDY = isinstance(plan, StudyPlan)
BLOCK = "{start,[0-9]+}-{stop,[0-9]+}.zip"

# Else Slurm's plugin waits forever for a job that is in a hidden partition, or was cancelled.
os.environ.update(SQUEUE_ALL="1")
if shutil.which("sacct"):
    os.environ.update(PATH=":".join([f"{TOP}/scripts/slurm", *os.get_exec_path()]))


def job(orders):
    """A job's command, as a parameter: in a module, a shell command cannot see these names."""

    def command(wildcards, output):
        if not Path(output[0]).is_relative_to(plan.folder):
            sys.exit("rfbias: A module takes no prefix. Set `name` or `audit.out`.")
        script = str(TOP / "scripts/run_job.py")
        return [sys.executable, script, write_orders(**orders(wildcards))]

    return command


def on_cluster():
    """Known only once the Snakefile has been read, so call it from a rule's functions."""
    return workflow.non_local_exec or not workflow.is_main_process


def is_forced():
    asked = workflow.dag_settings
    return bool(asked and (asked.forceall or "fit" in asked.forcerun))


def span(wildcards):
    return range(int(wildcards.start), int(wildcards.stop))


def fit_cost(wildcards):
    return plan.fit_cost(wildcards.cell, len(span(wildcards)))


def blocks_of(stages):
    return lambda _: [
        block
        for stage in stages
        for block in plan.blocks(stage, job_seconds(None, on_cluster()))
    ]


def blocks_from_jobs(wildcards):
    """On one machine `publish` computes them instead, as every job would read the table anew."""
    asked = workflow.dag_settings
    names_jobs = asked and (asked.forceall or asked.forcerun or asked.until)
    return blocks_of(plan.stages)(wildcards) if on_cluster() or names_jobs else []


def stage_cost(stage, resource):
    return lambda wildcards, attempt: resource(
        plan.cost(stage, span(wildcards)), attempt
    )


def stage_job(stage):
    return job(lambda wildcards: plan.stage_orders(stage, wildcards.key))


def marker_of(publication):
    """With a stamp that is newer than the results while they are stale, and else older."""

    def inputs(_):
        here = Path.cwd() if AS_MODULE else Path()  # an absolute path gets no prefix
        stamp = here / f".snakemake/rfbias/{digest(str(publication.marker))}.due"
        write(stamp, os.urandom(8))  # Snakemake compares the content of small files
        if publication.is_done:
            os.utime(stamp, (1, 1))
        return [publication.marker, stamp]

    return inputs


LOCKS = []


onstart:
    try:
        LOCKS.append(claim(plan.folder))
    except FAULTS as error:
        sys.exit(explain(error))


onsuccess:
    cancel_idle_timers()


onerror:
    cancel_idle_timers()
