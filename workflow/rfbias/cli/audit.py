"""`rfbias audit`: its options, which come from the settings' models."""

import argparse
from typing import Any, get_args, get_origin

from pydantic.fields import FieldInfo

from rfbias.cli.progress import run_workflow
from rfbias.config.audit import AnalysisOptions, Places, parse_audit
from rfbias.config.validation import read_yaml
from rfbias.data.options import ReadingOptions
from rfbias.errors import InputError
from rfbias.pipeline.audit.plan import plan_audit

_FIELDS = Places.model_fields | ReadingOptions.model_fields | AnalysisOptions.model_fields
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
    parser.add_argument("--unlock", action="store_true", help="Resume after a killed run.")
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace, extra: list[str]) -> None:
    given = vars(arguments)
    stored = read_yaml(given["configfile"]) if "configfile" in given else {}
    if len(stored) > 1 and "audit" in stored:
        raise InputError(f"In {given['configfile']}, every option belongs under `audit:`.")
    section = stored.get("audit", stored)
    typed = {name: value for name, value in given.items() if name in _FIELDS}
    for name in _NAMED_LISTS.keys() & typed.keys():
        typed[name] = {first: rest for first, *rest in typed[name]}
    cores = given.get("cores", "all")
    if cores != "all" and not (cores.isdecimal() and int(cores) > 0):
        raise InputError(f"Bad option --cores: {cores}. Allowed: all, or a whole number from 1.")
    config = parse_audit(section | typed if isinstance(section, dict) else section)
    passed_on = [f"--{name}={given[name]}" for name in ("cores", "profile") if name in given]
    run_workflow(plan_audit(config), [*passed_on, *extra], unlock=given.get("unlock", False))


def _form(name: str, field: FieldInfo) -> dict[str, Any]:
    """Values stay text here: the settings' own validation converts and explains."""
    if name == "file":
        return {"nargs": "?", "metavar": "FILE"}
    if field.annotation is bool:
        return {"action": "store_true"}
    if name in _NAMED_LISTS:
        return {"nargs": "+", "action": "append", "metavar": _NAMED_LISTS[name]}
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
    return f"{field.description or field.title}{default}".replace("%", "%%")
