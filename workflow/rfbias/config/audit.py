"""The settings of an audit. The command line is generated from these models."""

import os
import shlex
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, Field

from rfbias.config.options import MAX_TREES
from rfbias.config.validation import Settings, refusal, validate
from rfbias.data.options import ReadingOptions
from rfbias.errors import InputError


class AnalysisOptions(Settings):
    seed: int = Field(default=0, ge=0, title="Fixes every random choice.")
    trees: int = Field(default=500, ge=20, le=MAX_TREES, title="Trees behind Gini and the score.")
    test: Literal["audit", "refit", "quick", "pimp"] = Field(
        default="audit", title="audit combines quick and refit; pimp is Altmann's test."
    )
    refits: int | None = Field(
        default=None,
        ge=0,
        le=10_000_000,
        title="The most refits a column; 0 skips the tests. Unset, enough to survive adjustment.",
    )
    fdr: float = Field(default=0.05, gt=0, le=0.5, title="The false discovery rate to allow.")
    together: dict[str, list[str]] = Field(
        default={}, title="Named sets of columns to judge as one, such as ready-made dummies."
    )


class Places(Settings):
    file: str = Field(
        min_length=1, title="The table: CSV, Parquet, Excel, SPSS, Stata, SAS, R or ARFF."
    )
    out: str = Field(default="results/audit", min_length=1, title="The folder for the results.")
    overwrite: bool = Field(default=False, title="Replace another job's results in that folder.")


class _AllOptions(Places, AnalysisOptions, ReadingOptions):
    pass


@dataclass(frozen=True)
class AuditConfig:
    file: Path
    out: Path
    overwrite: bool
    reading: ReadingOptions
    analysis: AnalysisOptions


def parse_audit(raw: Any) -> AuditConfig:
    """The audit that a config's `audit:` section describes, or one InputError."""
    if not isinstance(raw, Mapping):
        raise refusal("audit", raw, "a mapping with at least file and target")
    options = validate(_AllOptions, raw, "audit")
    options = options.model_copy(update={"join": os.path.expanduser(options.join)})  # noqa: PTH111
    return AuditConfig(
        Path(options.file).expanduser(),
        Path(options.out).expanduser(),
        options.overwrite,
        *_split(options),
    )


_FILE_OPTIONS = ("encoding", "separator", "sheet", "header", "transpose", "join")


class _FrameOptions(AnalysisOptions, ReadingOptions):
    pass


def parse_frame_options(raw: Mapping[str, Any]) -> tuple[ReadingOptions, AnalysisOptions]:
    for name in _FILE_OPTIONS:
        if name in raw:
            hint = " The audit always splits factors by subsets; rfbias.importance has encodings."
            raise InputError(
                f"{name} says how to read a file, and does not apply to X."
                + hint * (name == "encoding")
            )
    return _split(validate(_FrameOptions, raw))


def _split(options: AnalysisOptions) -> tuple[ReadingOptions, AnalysisOptions]:
    values = options.model_dump()
    return (
        ReadingOptions(**{name: values[name] for name in ReadingOptions.model_fields}),
        AnalysisOptions(**{name: values[name] for name in AnalysisOptions.model_fields}),
    )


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
