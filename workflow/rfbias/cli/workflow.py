"""`rfbias run`: Snakemake on the workflow that ships with the package."""

import argparse
import os
import signal
import subprocess
import sys
from importlib.util import find_spec
from itertools import pairwise
from pathlib import Path
from typing import Any

import platformdirs

from rfbias.errors import InputError
from rfbias.storage.folders import is_writable, spare_cache
from rfbias.storage.keys import PACKAGE

BUNDLE = PACKAGE / "bundle" if (PACKAGE / "bundle").is_dir() else PACKAGE.parents[1]
"""The folder with the Snakefile: inside an installed wheel, or the top of a checkout."""


def add_command(commands: Any) -> None:
    parser = commands.add_parser(
        "run",
        help="run the study in ./config.yaml, or the default one",
        usage="rfbias run [Snakemake's arguments]",
        description="Run a study. Every argument goes to Snakemake, such as --cores 8, "
        "--configfile FILE, --config seeds=20, --profile slurm or --dry-run.",
    )
    parser.set_defaults(run=run)


def run(_: argparse.Namespace, extra: list[str]) -> None:
    command = snakemake_command(extra)
    os.execve(command[0], command, snakemake_environment())


def call_snakemake(extra: list[str]) -> int:
    with subprocess.Popen(snakemake_command(extra), env=snakemake_environment()) as process:
        # Ctrl-C reaches Snakemake too, and its clean-up must not be cut short.
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        signal.signal(signal.SIGTERM, lambda *_: process.terminate())
        return process.wait()


def snakemake_environment() -> dict[str, str]:
    """Snakemake cannot start without a cache folder, and matplotlib warns."""
    if is_writable(platformdirs.user_cache_path()):
        return dict(os.environ)
    spare = str(spare_cache())
    return {"MPLCONFIGDIR": spare, **os.environ, "XDG_CACHE_HOME": spare}


def snakemake_command(extra: list[str]) -> list[str]:
    """All cores unless told otherwise; `--profile slurm` is ours unless the user has one."""
    words = [part for word in extra for part in _split(word)]
    for index, (option, value) in enumerate(pairwise(list(words)), start=1):
        is_ours = (option, value) == ("--profile", "slurm") and not _has_own_profile(value)
        if is_ours:
            words[index] = str(BUNDLE / "profiles" / value)
        if is_ours or (option in ("--executor", "-e") and value == "slurm"):
            _require_slurm_plugin()
    limits = ("-c", "--cores", "-j", "--jobs", "--profile", "--executor", "-e")
    is_limited = "SNAKEMAKE_PROFILE" in os.environ or any(word.startswith(limits) for word in words)
    cores = [] if is_limited else ["--cores", "all"]
    snakefile = ["--snakefile", str(BUNDLE / "Snakefile")]
    return [sys.executable, "-m", "snakemake", *cores, *snakefile, *words]


def _split(word: str) -> list[str]:
    return word.split("=", 1) if word.startswith(("--profile=", "--executor=")) else [word]


def _has_own_profile(name: str) -> bool:
    """In the places where Snakemake looks."""
    folders = platformdirs.PlatformDirs("snakemake", "snakemake")
    places = (Path(), folders.user_config_path, folders.site_config_path)
    files = (f"{name}/config*.yaml", f"{name}/profile*.yaml")
    return any(any(place.glob(file)) for place in places for file in files)


def _require_slurm_plugin() -> None:
    if not find_spec("snakemake_executor_plugin_slurm"):
        raise InputError(
            "Slurm needs Snakemake's plugin, the extra rfbias[slurm]. Add it with: "
            f"{sys.executable} -m pip install snakemake-executor-plugin-slurm"
        )
