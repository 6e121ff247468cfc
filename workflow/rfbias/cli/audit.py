"""`rfbias audit`: its options, which come from the settings' models."""

import argparse
import json
import os
import signal
import sys
from pathlib import Path
from typing import Any, get_args, get_origin

from pydantic.fields import FieldInfo

from rfbias.audits.config import AuditOptions, parse_audit
from rfbias.audits.plan import AuditPlan, plan_audit
from rfbias.cli.workflow import call_snakemake
from rfbias.errors import InputError
from rfbias.planning import STANDALONE
from rfbias.storage.files import claim, write
from rfbias.storage.keys import digest
from rfbias.validation import read_yaml

_FIELDS = AuditOptions.model_fields
_NAMED_LISTS = {"ordered": ("COLUMN", "LEVEL"), "together": ("NAME", "COLUMN")}


def add_command(commands: Any) -> None:
    parser = commands.add_parser(
        "audit",
        help="find which columns of a table matter",
        usage="rfbias audit FILE --target COLUMN --out DIR [options] [-- Snakemake's arguments]",
        argument_default=argparse.SUPPRESS,
    )
    for name, field in _FIELDS.items():
        flag = name if name == "file" else f"--{name.replace('_', '-')}"
        parser.add_argument(flag, help=_help(field), **_form(name, field))
    parser.add_argument("--configfile", help="A YAML file with these options under `audit:`.")
    parser.add_argument("--cores", "-c", help="Cores to use. Default: all.")
    parser.add_argument("--profile", help="A Snakemake profile, such as slurm.")
    parser.add_argument(
        "--unlock", action="store_true", help="Not needed: a killed run leaves no lock."
    )
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace, extra: list[str]) -> None:
    given = vars(arguments)
    stored = read_yaml(given["configfile"]) if "configfile" in given else {}
    if len(stored) > 1 and "audit" in stored:
        raise InputError(f"In {given['configfile']}, every option belongs under `audit:`.")
    section = stored.get("audit", stored)
    typed = {name: value for name, value in given.items() if name in _FIELDS}
    for word in typed.get("group", [])[1:]:
        # In `--group id FILE`, the list of columns has taken the file too.
        if "file" not in typed and Path(word).is_file():
            typed["group"].remove(word)
            typed["file"] = word
    for name in _NAMED_LISTS.keys() & typed.keys():
        typed[name] = {first: rest for first, *rest in typed[name]}
    cores = given.get("cores", "all")
    if cores != "all" and not (cores.isdecimal() and int(cores) > 0):
        raise InputError(f"Bad option --cores: {cores}. Allowed: all, or a whole number from 1.")
    config = parse_audit(section | typed if isinstance(section, dict) else section)
    interrupt = signal.signal(signal.SIGINT, _stop_at_once)
    try:
        plan = plan_audit(config)
        size = f"{plan.variables:,} columns and {plan.shape.rows:,} rows"
        print(f"Auditing {size} of {plan.source.file.name}", file=sys.stderr)
        if extra or "profile" in given:
            passed_on = [f"--{key}={given[key]}" for key in ("cores", "profile") if key in given]
            _run_workflow(plan, [*passed_on, *extra])
        elif not plan.report.is_done:
            # Imported late: the rest of the command needs no compiled code.
            from rfbias.audits.run import run_plan

            with claim(plan.folder):
                run_plan(plan, available_cores() if cores == "all" else int(cores))
    finally:
        signal.signal(signal.SIGINT, interrupt)
    if plan.report.is_done:
        summary = json.loads(plan.report.marker.read_bytes())["summary"]
        print(f"\n{summary}\n\nReport: {plan.report.results[-1]}")


def available_cores() -> int:
    """On a shared node, those that this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _stop_at_once(*_: object) -> None:
    """An exception would wait for the threads, and Numba's compiler can swallow one."""
    os.write(2, b"\nrfbias: Interrupted. Run the same command to resume.\n")
    os._exit(130)


def _run_workflow(plan: AuditPlan, extra: list[str]) -> None:
    """Snakemake works inside the output folder, whose name so never reaches a rule or a shell."""
    files = dict(
        zip(("file", "join"), map(str, map(Path.absolute, plan.source.paths)), strict=False)
    )
    section = plan.source.options.model_dump() | plan.options.model_dump() | files
    request = {"audit": section | {"out": ".", "overwrite": True}, STANDALONE: True}
    path = plan.folder.absolute() / ".snakemake" / "rfbias" / f"{digest(request)}.json"
    write(path, json.dumps(request))
    words = ["--configfile", str(path), "--directory", str(plan.folder.absolute()), *extra]
    if status := call_snakemake(words):
        sys.exit(status)


def _form(name: str, field: FieldInfo) -> dict[str, Any]:
    """Values stay text here: the settings' own validation converts and explains."""
    if name == "file":
        return {"nargs": "?", "metavar": "FILE"}
    if field.annotation is bool:
        return {"action": "store_true"}
    if name in _NAMED_LISTS:
        return {"nargs": "+", "action": "append", "metavar": _NAMED_LISTS[name]}
    if name == "coords":
        return {"nargs": 2, "metavar": ("X", "Y")}
    if get_origin(field.annotation) is list:
        return {
            "nargs": "+",
            "action": "extend",
            "metavar": "VALUE" if "missing" in name else "COLUMN",
        }
    choices = [choice for choice in get_args(field.annotation) if isinstance(choice, str)]
    return {"metavar": "|".join(choices) or name.upper()}


def _help(field: FieldInfo) -> str:
    shows_default = not field.is_required() and field.default not in ("", "auto", None, [], {})
    default = f" Default: {field.default}." * shows_default
    return f"{field.description}{default}".replace("%", "%%")
