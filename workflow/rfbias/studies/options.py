"""The keys of a study's config that no design owns, with their defaults and limits."""

import re
from typing import TYPE_CHECKING, Annotated, Any, Literal, get_args

from pydantic import AfterValidator, Field, field_validator

from rfbias.forest.settings import MAX_TREES, ForestSettings
from rfbias.inference.catalogue import TestName
from rfbias.studies.designs.catalogue import DESIGNS
from rfbias.studies.methods import check_name
from rfbias.tables.dataset import ENCODINGS, Encoding
from rfbias.validation import Options, as_list, as_number, refusal, unknown_name

MAX_SEEDS = 1_000_000

if TYPE_CHECKING:
    DesignName = str
else:  # Built from the registries, which a type checker cannot follow.
    DesignName = Literal[*DESIGNS]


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
            for encoding in as_list(settings.get("encodings")):
                if encoding not in get_args(Encoding):
                    raise unknown_name(f"methods.{name}.encodings", encoding, get_args(Encoding))
        return methods


class StudyOptions(Options):
    name: str = "levels"
    seeds: int = Field(default=100, ge=1, le=MAX_SEEDS)
    encodings: list[Encoding] = Field(default=list(ENCODINGS), min_length=1)
    importances: list[Annotated[str, AfterValidator(check_name)]] = Field(
        default=["gini", "permutation_scaled", "ufi"], min_length=1
    )
    tests: list[TestName] = Field(default=[])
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
