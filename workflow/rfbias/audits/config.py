"""The settings of an audit. The command line is generated from these models."""

import shlex
from collections.abc import Collection
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import BaseModel, Field, field_validator, model_validator

from rfbias.errors import InputError
from rfbias.forest.settings import MAX_TREES
from rfbias.inference.catalogue import TESTS, RelatedTestName
from rfbias.spelling import option
from rfbias.tables.options import ReadingOptions
from rfbias.validation import Names, Options, validate

_FILE_OPTIONS = {"encoding", "separator", "sheet", "header", "transpose", "join"}
_USUAL_TREES, _FEWEST_TREES, _ROWS_IN_ALL_TREES = 500, 100, 5_000_000


class AnalysisOptions(Options):
    seed: int = Field(default=0, ge=0, description="Fixes every random choice.")
    trees: int | None = Field(
        default=None,
        ge=20,
        le=MAX_TREES,
        description="Trees behind Gini and the score. Unset, 500, or down to 100 on many rows.",
    )
    test: RelatedTestName = Field(
        default="audit",
        description="The test of being related. refit, quick and pimp are permutation tests.",
    )
    refits: int | None = Field(
        default=None,
        ge=0,
        le=10_000_000,
        description="The most refits a column in a permutation test; 0 gives no verdicts. Unset, "
        "enough to survive adjustment.",
    )
    fdr: float = Field(default=0.05, gt=0, le=0.5, description="The false discovery rate to allow.")
    together: dict[str, Names] = Field(
        default={}, description="Named sets of columns to judge as one, such as ready-made dummies."
    )
    figure_format: Literal["png", "svg", "pdf"] = Field(
        default="png", description="The format of the files in figures/."
    )
    no_titles: bool = Field(default=False, description="Leave the titles off those files.")

    def trees_for(self, rows: int) -> int:
        """The more rows a tree sees, the less one differs from the next."""
        return self.trees or min(max(_ROWS_IN_ALL_TREES // rows, _FEWEST_TREES), _USUAL_TREES)

    @property
    def figures(self) -> list[str]:
        return ["importance", "effects", *(["adds"] if self.refits != 0 else [])]

    @property
    def result_files(self) -> list[str]:
        """The page comes last."""
        kinds = (self.figure_format, "csv")
        figures = [f"figures/{name}.{kind}" for name in self.figures for kind in kinds]
        tables = ["variables.parquet", "variables.csv", "effects.csv", "table.html"]
        return [*tables, *figures, "report.html"]


class Places(Options):
    file: str = Field(description="The table: CSV, Parquet, Excel, SPSS, Stata, SAS, R or ARFF.")
    out: str = Field(
        default="results/audit", min_length=1, description="The folder for the results."
    )
    overwrite: bool = Field(default=False, description="Replace another job's results there.")


class Arguments(AnalysisOptions, ReadingOptions):
    @model_validator(mode="after")
    def _check_test(self) -> Self:
        if self.adjust and TESTS[self.test].permutes:
            raise InputError(f"The {self.test} test cannot adjust for columns. Omit --test.")
        self.check_test([name for name, value in self if value])
        return self

    def check_test(self, given: Collection[str]) -> None:
        """Rows that differ in their weight, exposure or entry are not exchangeable."""
        for name in ("weights", "exposure", "entry"):
            if name in given and TESTS[self.test].permutes:
                raise InputError(
                    f"The {self.test} test shuffles rows, which is not valid with --{name}. "
                    "Omit --test."
                )

    @property
    def reading(self) -> ReadingOptions:
        return ReadingOptions(**self.model_dump(include=set(ReadingOptions.model_fields)))

    @property
    def analysis(self) -> AnalysisOptions:
        return AnalysisOptions(**self.model_dump(include=set(AnalysisOptions.model_fields)))


class AuditOptions(Arguments, Places):
    @field_validator("file", "out", "join")
    @classmethod
    def _expand_home(cls, path: str) -> str:
        return path and str(Path(path).expanduser())


class _PythonArguments(Arguments):
    threads: int = Field(default=1, ge=1)


def parse_audit(raw: Any) -> AuditOptions:
    """The audit that a config's `audit:` section describes, or one InputError."""
    return validate(AuditOptions, raw, "audit")


def parse_arguments(raw: dict[str, Any]) -> _PythonArguments:
    """Those of `rfbias.audit`."""
    for name in raw.keys() & _FILE_OPTIONS:
        hint = " The audit always splits factors by subsets; rfbias.importance has encodings."
        raise InputError(
            f"{name} says how to read a file, and does not apply to X.{hint * (name == 'encoding')}"
        )
    return validate(_PythonArguments, raw, noun="argument")


def command_line(file: str, *settings: BaseModel) -> str:
    """The command that repeats an audit."""
    words = ["rfbias audit", shlex.quote(file)]
    for group in settings:
        for name, value in group.model_dump(exclude_defaults=True).items():
            if isinstance(value, dict):
                words += [f"--{name} {shlex.join([key, *value[key]])}" for key in value]
            elif name == "coords":
                words.append(f"--coords {shlex.join(value)}")
            elif value is True:
                words.append(f"--{name.replace('_', '-')}")
            else:
                words += [
                    option(name, item) for item in (value if isinstance(value, list) else [value])
                ]
    return " ".join([*words, "--out audit"])
