"""The keys of a study's config that no design owns, with their defaults and limits."""

import re
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import BeforeValidator, Field, field_validator, model_validator

from rfbias.forest.settings import MAX_TREES, ForestSettings
from rfbias.inference.catalogue import TESTS
from rfbias.measures.catalogue import LIBRARY_MEASURES, LIBRARY_TESTS, MEASURES, Question
from rfbias.storage.user_code import is_reference
from rfbias.studies.designs.catalogue import DESIGNS
from rfbias.tables.dataset import ENCODINGS, Encoding
from rfbias.validation import Options, as_list, as_number, refusal, unknown_name

ALPHA = 0.05
MAX_SEEDS = 1_000_000


def _ours_or_a_function(key: str, names: list[str]) -> BeforeValidator:
    def check(name: Any) -> str:
        if name not in names and not (isinstance(name, str) and is_reference(name)):
            raise unknown_name(key, name, [*names, "module:function", "file.R:function"])
        return name

    return BeforeValidator(check)


ImportanceName = Annotated[str, _ours_or_a_function("importances", [*MEASURES, *LIBRARY_MEASURES])]
TestName = Annotated[str, _ours_or_a_function("tests", [*TESTS, *LIBRARY_TESTS])]
DesignName = Annotated[str, _ours_or_a_function("design", [*DESIGNS])]


class Plot(Options):
    dpi: int = Field(default=150, ge=30, le=600)
    format: Literal["png", "svg", "pdf"] = "png"
    font_size: float = Field(default=10, ge=4, le=32)
    titles: bool = True


class ForestOptions(ForestSettings):
    trees: int = Field(default=100, ge=1, le=MAX_TREES)
    engine: Literal["rfbias", "sklearn"] = "rfbias"


class MethodOptions(Options):
    methods: dict[str, dict[str, Any]] = Field(
        default={}, description="A library's or your own method's settings, by its name."
    )

    @field_validator("methods")
    @classmethod
    def _check_names(cls, methods: dict[str, dict[str, Any]]) -> dict[str, dict[str, Any]]:
        for name, settings in methods.items():
            for taken in {"X", "y", "seed", "threads"} & set(settings):
                raise refusal(f"methods.{name}", taken, "a name that rfbias does not pass itself")
            seconds = as_number(settings.get("seconds_per_fit", 1))
            if not (isinstance(seconds, int | float) and 0 < float(seconds) < 1e7):
                raise refusal(f"methods.{name}.seconds_per_fit", seconds, "a number above 0")
            if (question := settings.get("question", "adds")) not in get_args(Question):
                raise unknown_name(f"methods.{name}.question", question, get_args(Question))
            for encoding in as_list(settings.get("encodings")):
                if encoding not in get_args(Encoding):
                    raise unknown_name(f"methods.{name}.encodings", encoding, get_args(Encoding))
        return methods


class StudyOptions(Options):
    name: str = "levels"
    seeds: int = Field(default=100, ge=1, le=MAX_SEEDS)
    encodings: list[Encoding] = Field(default=list(ENCODINGS), min_length=1)
    importances: list[ImportanceName] = Field(default=["gini", "permutation_scaled", "ufi"])
    tests: list[TestName] = Field(default=[])
    alpha: float = Field(default=ALPHA, gt=0, lt=1)
    estimators: list[str] = Field(
        default=[], description="Methods, besides your own, that estimate the design's truth."
    )
    design: DesignName = "levels"
    overwrite: bool = False
    threads: int = Field(default=1, ge=1, le=1024)
    block_size: int | None = Field(default=None, ge=1, le=MAX_SEEDS)
    job_seconds: float | None = Field(default=None, gt=0, le=86_400)
    plot: Plot = Plot()

    @field_validator("name")
    @classmethod
    def _check_name(cls, name: str) -> str:
        if not re.fullmatch(r"\w[\w.+-]{0,99}", name):
            raise ValueError(
                "a folder name, not a path: a letter or digit, then up to 99 more or _ . + -"
            )
        return name

    @model_validator(mode="after")
    def _check_methods(self) -> Self:
        if not (self.importances or self.tests):
            raise refusal("importances", [], "an empty list only if there are tests")
        for name in set(self.importances) & set(self.tests):
            raise refusal("tests", name, "a name that is not in importances too")
        return self
