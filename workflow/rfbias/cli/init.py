"""`rfbias init`: a commented config to edit."""

import argparse
from pathlib import Path
from typing import Any

from rfbias.cli.workflow import BUNDLE
from rfbias.errors import InputError

COMPANIONS = ("patients.csv", "cforest.R")
"""Files that an example needs beside it, if it names them."""


def add_command(commands: Any) -> None:
    parser = commands.add_parser("init", help="write a commented config.yaml to edit")
    examples = sorted(path.stem for path in (BUNDLE / "examples").glob("*.yaml"))
    parser.add_argument(
        "example",
        nargs="?",
        choices=examples,
        metavar="EXAMPLE",
        help=f"start from one of: {', '.join(examples)}",
    )
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace, _: list[str]) -> None:
    config = f"examples/{arguments.example}.yaml" if arguments.example else "config.yaml"
    text = (BUNDLE / config).read_text(encoding="utf-8")
    text = text.replace("$schema=", f"$schema={BUNDLE.as_uri()}/")
    files = {Path("config.yaml"): text.replace("examples/", "")}
    for name in COMPANIONS:
        if name in text:
            files[Path(name)] = (BUNDLE / "examples" / name).read_text("utf-8")
    for path in files:
        if path.exists():
            raise InputError(f"{path} is already here. Move it away first, or use another folder.")
    for path, content in files.items():
        path.write_text(content, encoding="utf-8")
    print(f"Wrote {' and '.join(map(str, files))}. Edit it, then: rfbias run --cores 8")
