"""A job's orders, and what every job does around its step: keep a log, explain a failure."""

import contextlib
import json
import signal
import sys
import time
import traceback
from pathlib import Path
from typing import Any

from rfbias.errors import FAULTS, InputError, explain
from rfbias.process import collect_garbage_rarely
from rfbias.storage.files import write
from rfbias.storage.keys import digest, load, source_digest


def write_orders(step: str, **arguments: Any) -> str:
    """A file with a step's arguments, sealed with the source that must carry them out."""
    orders = {"step": step, "arguments": arguments}
    content = json.dumps(orders | {"seal": source_digest(orders)}, default=str)
    path = Path(".snakemake", "rfbias", f"{digest(content)}.json")
    if not path.exists():
        write(path, content)
    return str(path)


def carry_out(orders_file: str, output: str | Path, threads: int) -> None:
    orders = json.loads(Path(orders_file).read_bytes())
    if orders.pop("seal") != source_digest(orders):
        raise InputError("rfbias was edited or upgraded during this run. Run it again.")
    load(orders["step"])(Path(output), threads, **orders["arguments"])


def run_job(orders_file: str, output: str, threads: str, log: str) -> None:
    # Let Ctrl-C end the job outright: Numba's compiler can swallow the exception and carry on.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    collect_garbage_rarely()
    started, outcome = time.perf_counter(), "Stopped."
    try:
        carry_out(orders_file, output, int(threads))
        outcome = f"Done in {time.perf_counter() - started:.1f} s."
    except FAULTS as error:
        outcome = explain(error)
        sys.exit(outcome)
    except Exception:
        outcome = traceback.format_exc()
        raise
    finally:
        # On a full disk the message above matters more than the log.
        with contextlib.suppress(OSError):
            Path(log).write_text(f"Orders: {orders_file}\n{outcome}\n", encoding="utf-8")
