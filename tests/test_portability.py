"""The Python interface and a local audit need nothing that only POSIX has."""

import os
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from running import ROOT

WITHOUT_POSIX = """
import builtins, os, signal, sys

# Libraries choose their ways by the platform's name, so they get to see the real one first.
import filelock, matplotlib.figure, numba, pandas, platformdirs, scipy.stats

for name in '''
    getuid geteuid getgid getegid fork forkpty register_at_fork sched_getaffinity killpg setsid
    getpgid getloadavg nice chown mkfifo statvfs sysconf uname wait pread pwrite lockf
'''.split():
    vars(os).pop(name, None)
for name in '''
    SIGKILL SIGHUP SIGPIPE SIGALRM SIGCHLD SIGQUIT SIGUSR1 SIGUSR2 SIGSTOP alarm pause setitimer
    pthread_kill pthread_sigmask
'''.split():
    vars(signal).pop(name, None)

def import_portably(name, globals=None, *rest, original=builtins.__import__, **named):
    ours = (globals or {}).get("__name__", "").startswith("rfbias")
    if ours and name in {"fcntl", "grp", "posix", "pty", "pwd", "resource", "termios"}:
        raise ModuleNotFoundError(name)
    return original(name, globals, *rest, **named)

builtins.__import__ = import_portably

import rfbias
from rfbias.cli import main

X = pandas.read_csv("table.csv")
y = X.pop("y")
print(rfbias.importance(X, y, trees=20, threads=2)["gini"].idxmax())
print(rfbias.audit(X, y, threads=2, trees=20, refits=0).variables["score"].idxmax())
sys.argv[1:] = "audit table.csv --target y --out out --trees 20 --refits 0".split()
main()
"""


@pytest.mark.slow
@pytest.mark.skipif(os.name != "posix", reason="every other test shows it there")
def test_importance_and_audits_run_without_posix_or_a_writable_home(folder):
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(120, 3)), columns=["a", "b", "c"])
    table.assign(y=np.where(table["b"] > 0, "yes", "no")).to_csv("table.csv", index=False)
    # Nothing can be made below a file, not even by root.
    home = str(folder / "table.csv" / "home")
    environment = dict.fromkeys(["HOME", "XDG_CACHE_HOME", "XDG_CONFIG_HOME"], home)
    environment |= {"NUMBA_CACHE_DIR": "", "TMPDIR": str(folder)}
    run = subprocess.run(
        [sys.executable, "-c", WITHOUT_POSIX],
        env=os.environ | environment | {"PYTHONPATH": str(ROOT / "workflow")},
        capture_output=True,
        text=True,
        timeout=600,
    )
    assert run.returncode == 0, run.stderr
    assert run.stdout.split()[:2] == ["b", "b"]
    assert list(folder.glob("out/*.html"))
    assert list(folder.glob("rfbias-*/**/*.nbi"))
