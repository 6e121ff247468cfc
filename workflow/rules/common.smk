import os
import sys
import threading
from pathlib import Path

from snakemake.utils import min_version

min_version("9.27")

# A checkout runs its own library, whatever else is installed.
LIBRARY = Path(workflow.basedir, "workflow")
if (LIBRARY / "rfbias").is_dir():
    sys.path.insert(0, str(LIBRARY))
    os.environ["PYTHONPATH"] = os.pathsep.join(
        filter(None, [str(LIBRARY), os.environ.get("PYTHONPATH")])
    )

from rfbias.pipeline.files import clear_partial_files
from rfbias.pipeline.planning import StudyPlan, plan_run

PYTHON = sys.executable
SCRIPTS = Path(workflow.basedir, "scripts")

# Snakemake sets a limit on nodes for executors that queue jobs, but not within such a job.
ON_CLUSTER = workflow.resource_settings.nodes is not None or workflow.remote_exec

plan = plan_run(config, ON_CLUSTER)
IS_STUDY = isinstance(plan, StudyPlan)

# Snakemake locks by output name. This name is the same for any settings, so it locks the folder.
CLAIM = plan.folder / "provenance/rfbias.claim"


onstart:
    clear_partial_files(plan.folder)


def finish():
    # Snakemake's scheduler leaves timers behind, and Python would wait a second for them.
    for thread in threading.enumerate():
        if isinstance(thread, threading.Timer):
            thread.cancel()


onsuccess:
    finish()


onerror:
    finish()
