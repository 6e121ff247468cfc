"""The keys of a study's config that no design owns, with their defaults and limits."""

from typing import TYPE_CHECKING, Literal

from pydantic import Field

from rfbias.config.validation import Settings
from rfbias.data.dataset import MAX_ROWS
from rfbias.data.designs import DESIGNS
from rfbias.measures.catalogue import ENCODINGS, MEASURES, TESTS

MAX_SEEDS = 1_000_000
MAX_TREES = 100_000

if TYPE_CHECKING:
    DesignName = str
    EncodingName = str
    MeasureName = str
    TestName = str
else:  # Built from the registries, which a type checker cannot follow.
    DesignName = Literal[*DESIGNS]
    EncodingName = Literal[*ENCODINGS]
    MeasureName = Literal[*MEASURES]
    TestName = Literal[*TESTS]


class Plot(Settings):
    dpi: int = Field(default=150, ge=30, le=600)
    format: Literal["png", "svg", "pdf"] = "png"
    font_size: float = Field(default=10, ge=4, le=32)


class ForestOptions(Settings):
    """Null stands for R randomForest's default, which depends on the data."""

    trees: int = Field(default=100, ge=1, le=MAX_TREES)
    mtry: int | None = Field(default=None, ge=1)
    node_size: int | None = Field(default=None, ge=1, le=MAX_ROWS)
    min_leaf: int = Field(default=1, ge=1, le=MAX_ROWS)
    replace: bool = True
    sample_fraction: float | None = Field(default=None, gt=0, le=1)
    conditional_threshold: float = Field(default=0.05, ge=0, le=1)
    engine: Literal["rfbias", "sklearn"] = "rfbias"


class StudyOptions(Settings):
    name: str = Field(
        default="levels",
        pattern=r"^\w[\w.+-]{0,99}$",
        description="a folder name, not a path: a letter or digit, then up to 99 more or _ . + -",
    )
    seeds: int = Field(default=100, ge=1, le=MAX_SEEDS)
    encodings: list[EncodingName] = Field(default=list(ENCODINGS), min_length=1)
    importances: list[MeasureName] = Field(
        default=["gini", "permutation_scaled", "ufi"], min_length=1
    )
    tests: list[TestName] = Field(default=[])
    design: DesignName = "levels"
    overwrite: bool = False
    threads: int = Field(default=1, ge=1, le=1024)
    block_size: int | None = Field(default=None, ge=1, le=MAX_SEEDS)
    job_seconds: float | None = Field(default=None, gt=0, le=86_400)
    plot: Plot = Plot()
