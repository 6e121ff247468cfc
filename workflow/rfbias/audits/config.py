"""The settings of an audit. The command line is generated from these models."""

import os
import shlex
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import BaseModel, Field

from rfbias.errors import InputError
from rfbias.forest.settings import MAX_TREES
from rfbias.inference.catalogue import TestName
from rfbias.tables.options import ReadingOptions
from rfbias.validation import Names, Options, validate

_FILE_OPTIONS = {"encoding", "separator", "sheet", "header", "transpose", "join"}


class AnalysisOptions(Options):
    seed: int = Field(default=0, ge=0, description="Fixes every random choice.")
    trees: int = Field(
        default=500, ge=20, le=MAX_TREES, description="Trees behind Gini and the score."
    )
    test: TestName = Field(
        default="audit", description="audit combines quick and refit; pimp is Altmann's test."
    )
    refits: int | None = Field(
        default=None,
        ge=0,
        le=10_000_000,
        description="The most refits a column; 0 skips the tests. Unset, enough to survive "
        "adjustment.",
    )
    fdr: float = Field(default=0.05, gt=0, le=0.5, description="The false discovery rate to allow.")
    together: dict[str, Names] = Field(
        default={}, description="Named sets of columns to judge as one, such as ready-made dummies."
    )


class Places(Options):
    file: str = Field(description="The table: CSV, Parquet, Excel, SPSS, Stata, SAS, R or ARFF.")
    out: str = Field(
        default="results/audit", min_length=1, description="The folder for the results."
    )
    overwrite: bool = Field(default=False, description="Replace another job's results there.")


class AuditOptions(AnalysisOptions, ReadingOptions, Places):
    pass


class _Arguments(AnalysisOptions, ReadingOptions):
    threads: int = Field(default=1, ge=1)


@dataclass(frozen=True)
class AuditConfig:
    file: str
    out: Path
    overwrite: bool
    reading: ReadingOptions
    analysis: AnalysisOptions


def parse_audit(raw: Any) -> AuditConfig:
    """The audit that a config's `audit:` section describes, or one InputError."""
    given = validate(AuditOptions, raw, "audit")
    file, out, join = map(os.path.expanduser, (given.file, given.out, given.join))
    given = given.model_copy(update={"join": join})
    return AuditConfig(file, Path(out), given.overwrite, *_split(given))


def parse_arguments(raw: dict[str, Any]) -> tuple[ReadingOptions, AnalysisOptions, int]:
    """Those of `rfbias.audit`, with the threads last."""
    for name in raw.keys() & _FILE_OPTIONS:
        hint = " The audit always splits factors by subsets; rfbias.importance has encodings."
        raise InputError(
            f"{name} says how to read a file, and does not apply to X.{hint * (name == 'encoding')}"
        )
    given = validate(_Arguments, raw, noun="argument")
    return *_split(given), given.threads


def _split(options: AnalysisOptions) -> tuple[ReadingOptions, AnalysisOptions]:
    reading, analysis = (
        options.model_dump(include=set(model.model_fields))
        for model in (ReadingOptions, AnalysisOptions)
    )
    return ReadingOptions(**reading), AnalysisOptions(**analysis)


def option(name: str, value: object) -> str:
    """One option as it is typed in a shell."""
    text = str(value)
    return f"--{name.replace('_', '-')}{'=' if text.startswith('-') else ' '}{shlex.quote(text)}"


def command_line(file: str, *settings: BaseModel) -> str:
    """The command that repeats an audit."""
    words = ["rfbias audit", shlex.quote(file)]
    for group in settings:
        for name, value in group.model_dump(exclude_defaults=True).items():
            if isinstance(value, dict):
                words += [f"--{name} {shlex.join([key, *value[key]])}" for key in value]
            elif value is True:
                words.append(f"--{name}")
            else:
                words += [
                    option(name, item) for item in (value if isinstance(value, list) else [value])
                ]
    return " ".join([*words, "--out audit"])
