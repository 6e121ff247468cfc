"""The `rfbias` command."""

import argparse
import os
import sys
from importlib import import_module

from rfbias import __version__
from rfbias.errors import FAULTS, explain
from rfbias.process import collect_garbage_rarely


def main(argv: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(
        prog="rfbias",
        description="Measure the bias of random-forest importance, and find what really matters.",
    )
    parser.add_argument("--version", action="version", version=f"rfbias {__version__}")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    collect_garbage_rarely()
    words = sys.argv[1:] if argv is None else argv
    if words[:1] == ["audit"]:
        # An audit has threads of its own. These would spin on cores that it was not given.
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # `run` only hands over to Snakemake, so it should not wait for the audit's imports.
    for name in ["workflow"] if words[:1] == ["run"] else ["audit", "workflow", "init"]:
        import_module(f"rfbias.cli.{name}").add_command(commands)
    # Snakemake's arguments follow `run`, or `--` for an audit.
    cut = 1 if words[:1] == ["run"] and words[1:] not in (["-h"], ["--help"]) else len(words)
    if words[:1] == ["audit"] and "--" in words:
        cut = words.index("--")
        words = words[:cut] + words[cut + 1 :]
    arguments = parser.parse_args(words[:cut])
    # A column's name may hold characters that this terminal lacks.
    sys.stdout.reconfigure(errors="replace")  # type: ignore[union-attr]
    try:
        arguments.run(arguments, words[cut:])
    except FAULTS as error:
        sys.exit(explain(error))
