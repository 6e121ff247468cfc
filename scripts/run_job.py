"""run_job.py ORDERS OUTPUT THREADS LOG"""

import sys
from pathlib import Path

# A checkout runs its own library, whatever else is installed.
sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "workflow"))

from rfbias.storage.job import run_job

run_job(*sys.argv[1:])
