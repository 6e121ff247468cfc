"""Each private interface in `rfbias.internals` still does what we rely on."""

import os
import subprocess
import sys
import threading
from types import SimpleNamespace

import numba
import numpy as np
import pytest
from numba.extending import register_jitable
from snakemake.scheduling.job_scheduler import JobScheduler

from rfbias.internals import BARE_CODE, cancel_idle_timers, linked_only, wrap_compile
from running import ROOT

USE_A_KERNEL = """
import sys
import numpy as np
from rfbias.measures import contingency

print(contingency.chi_squares(np.array([[0, 0, 1, 1], [0, 0, 1, 1]], np.uint32), 1)[0, 1])
print(len(contingency._chi_squares.stats.cache_hits), "numba.np.linalg" in sys.modules)
"""


def first_of(values):
    return values[0]


def test_bare_code_has_no_reference_counts_and_no_c_wrapper():
    def keep(values, others):
        for _ in range(len(values)):
            values, others = others, values[1:]
        return len(values)

    def code(**options):
        compiled = numba.njit(**options)(keep)
        compiled(np.ones(3), np.ones(3))
        return compiled.inspect_llvm(compiled.signatures[0])

    usual, bare = code(), code(**BARE_CODE)
    assert "@cfunc." in usual and "@cfunc." not in bare
    assert "@NRT_incref" in usual and "@NRT_incref" not in bare


@pytest.mark.slow
def test_a_cached_kernel_loads_without_setting_up_the_compiler(tmp_path):
    def run():
        environment = {"NUMBA_CACHE_DIR": str(tmp_path), "PYTHONPATH": str(ROOT / "workflow")}
        words = [sys.executable, "-c", USE_A_KERNEL]
        return subprocess.check_output(words, env=os.environ | environment, text=True).split()

    assert run() == ["4.0", "0", "True"]
    assert run() == ["4.0", "1", "False"]


def test_a_function_that_is_only_linked_runs_in_its_caller_and_gets_no_machine_code():
    libraries = []

    class Watched(linked_only()):
        def compile_extra(self, function):
            libraries.append((found := super().compile_extra(function)).library)
            return found

    step = register_jitable(forceinline=True, pipeline_class=Watched)(lambda x: 3 * x + 1)
    assert numba.njit(lambda x: step(step(x)))(2) == 22
    assert libraries and not any("ret" in each.get_asm_str() for each in libraries)


def test_only_the_first_call_for_each_type_goes_through_the_wrapper():
    dispatcher, known = numba.njit(first_of), []

    def wrapper(compile_now):
        known.append(len(dispatcher.signatures))
        return compile_now()

    wrap_compile(dispatcher, wrapper)
    assert [dispatcher(np.array([value])) for value in (1, 2, 0.5)] == [1, 2, 0.5]
    assert known == [0, 1]


def test_the_timer_that_snakemakes_scheduler_leaves_is_ended():
    before = set(threading.enumerate())
    scheduler = SimpleNamespace(_open_jobs=threading.Semaphore(0))
    JobScheduler._schedule_reevalutation(scheduler, 60)
    (timer,) = set(threading.enumerate()) - before
    assert isinstance(timer, threading.Timer)
    cancel_idle_timers()
    timer.join(30)
    assert not timer.is_alive()
    assert not scheduler._open_jobs.acquire(blocking=False)
