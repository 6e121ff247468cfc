"""Run an audit's workflow with Snakemake's log kept out of sight, and say how far it is."""

import contextlib
import errno
import json
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import IO

from rfbias.cli.workflow import snakemake_command, snakemake_environment
from rfbias.errors import InputError
from rfbias.fingerprint import digest
from rfbias.pipeline.audit.plan import AuditPlan
from rfbias.pipeline.files import write
from rfbias.pipeline.job import MESSAGE_PREFIX

_STAGES = {
    "sets": "Looked for overlapping columns",
    "gini": "Measured Gini importance",
    "scores": "Scored the columns",
    "predictions": "Checked predictions out of bag",
}
_POLL_SECONDS = 0.2
_LOG_LINES = 12


def run_workflow(plan: AuditPlan, extra: list[str], unlock: bool) -> None:
    command = _command(plan, extra)
    size = f"{plan.variables:,} columns and {plan.shape.rows:,} rows"
    _say(f"Auditing {size} of {plan.source.file.name}")
    # Each run has a log of its own, since a second one may start in the same folder.
    with tempfile.TemporaryFile("w+", errors="replace") as log:
        if unlock:
            _start([*command, "--unlock"], log).wait()
        if _watch(plan, command, log) or not plan.marker.exists():
            log.seek(0)
            raise InputError(_reason(plan, log.read()))
    summary = json.loads(plan.marker.read_bytes())["summary"]
    print(f"\n{summary}\n\nReport: {plan.results[-1]}")


def _command(plan: AuditPlan, extra: list[str]) -> list[str]:
    """Snakemake works inside the output folder, whose name so never reaches a rule or a shell."""
    places = {"file": str(plan.source.file.absolute()), "out": ".", "overwrite": True}
    if join := plan.source.options.join:
        places["join"] = str(Path(join).absolute())
    request = {"audit": plan.source.options.model_dump() | plan.options.model_dump() | places}
    path = plan.source.cache.absolute() / f"request-{digest(request)}.json"
    write(path, json.dumps(request))
    return snakemake_command(
        ["--configfile", str(path), "--directory", str(plan.folder.absolute()), *extra]
    )


def _start(command: list[str], log: IO[str]) -> subprocess.Popen[bytes]:
    # In a session of its own, Snakemake would outlive a kill aimed at this command's group.
    return subprocess.Popen(
        command, stdin=subprocess.DEVNULL, stdout=log, stderr=log, env=snakemake_environment()
    )


def _watch(plan: AuditPlan, command: list[str], log: IO[str]) -> int:
    started, reported = time.monotonic(), set[str]()
    with _start(command, log) as process:
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        try:
            while process.returncode is None:
                with contextlib.suppress(subprocess.TimeoutExpired):
                    process.wait(_POLL_SECONDS)
                for line in _milestones(plan):
                    if line not in reported:
                        reported.add(line)
                        _say(f"{time.monotonic() - started:5.0f} s  {line}")
        except KeyboardInterrupt:
            _stop(process)
            raise
    return process.returncode


def _stop(process: subprocess.Popen[bytes]) -> None:
    """Ctrl-C has reached Snakemake too, and a second signal would cut its clean-up short."""
    try:
        process.wait(3)
    except subprocess.TimeoutExpired:
        process.send_signal(signal.SIGTERM)
        process.wait()


def _milestones(plan: AuditPlan) -> list[str]:
    lines = [text for stage, text in _STAGES.items() if plan.stage(stage).exists()]
    blocks = plan.test_ranges(plan.variables, plan.variables)
    tested = sum(len(block) for block in blocks if plan.test_block(block).exists())
    if tested and plan.options.refits != 0:
        lines.insert(3, f"Tested {tested:,} of {plan.variables:,} columns")
    return lines


def _reason(plan: AuditPlan, log: str) -> str:
    lines = log.splitlines()
    if own := [line for line in lines if line.startswith(MESSAGE_PREFIX)]:
        return own[0].removeprefix(MESSAGE_PREFIX)
    if "LockException" in log:
        return (
            f"Another run is using {plan.folder}. Wait for it to end; if it was killed, "
            "run the same command with --unlock."
        )
    if "No space left on device" in log:
        raise OSError(errno.ENOSPC, "No space left on device")
    return (
        "The workflow stopped. Finished work is kept, so the same command resumes it. "
        "Snakemake's last lines:\n" + "\n".join(lines[-_LOG_LINES:])
    )


def _say(text: str) -> None:
    print(text, file=sys.stderr, flush=True)
