"""Refuse grids that are too large, or whose settings do not fit together."""

import itertools
import math
from collections.abc import Mapping
from typing import Any

from rfbias.errors import InputError
from rfbias.measures.catalogue import Method
from rfbias.measures.needs import check_settings
from rfbias.studies.options import ForestOptions, StudyOptions
from rfbias.studies.sweep import Point
from rfbias.tables.dataset import Shape, check_size
from rfbias.validation import refusal

MAX_GRID_CELLS = 2_000
MAX_RESULT_ROWS = 200_000_000


def check_cell_count(options: StudyOptions, axis_lengths: Mapping[str, int]) -> None:
    lengths = {
        **axis_lengths,
        "encodings": len(options.encodings),
        "importances and tests": len(options.importances) + len(options.tests),
    }
    if (cells := math.prod(lengths.values())) > MAX_GRID_CELLS:
        factors = " x ".join(f"{length} {axis}" for axis, length in lengths.items())
        raise InputError(
            f"The grid has {cells:,} cells ({factors}). Allowed: at most {MAX_GRID_CELLS:,}."
        )


def check_grid(
    options: StudyOptions,
    designs: list[tuple[dict[str, Any], Shape]],
    forests: list[Point],
    methods: dict[str, dict[str, Method]],
    variants: int,
) -> None:
    """`methods` are by engine, and `variants` counts the combinations of their own settings."""
    variables = 0
    for (design, size), encoding in itertools.product(designs, options.encodings):
        columns = size.columns(encoding)
        _check_data_size(design, size, columns, encoding)
        for forest in forests:
            offered = methods[forest.values["engine"]]
            check_settings(ForestOptions(**forest.values), offered, size.rows, columns, "setting")
        variables += len(size.kinds)

    per_seed = variables * variants * len(forests) * (len(options.importances) + len(options.tests))
    if per_seed * options.seeds > MAX_RESULT_ROWS:
        allowed = (
            f"at most {MAX_RESULT_ROWS // per_seed:,} with this grid, as each seed gives "
            f"{per_seed:,} result rows and the limit is {MAX_RESULT_ROWS:,}"
        )
        raise refusal("seeds", options.seeds, allowed)


def _check_data_size(design: Mapping[str, Any], size: Shape, columns: int, encoding: str) -> None:
    try:
        check_size(size.rows, columns, size.classes)
    except InputError as error:
        keys = ("rows", "min_levels", "max_levels", "copies")
        given = [f"{key}: {design[key]}" for key in keys if key in design]
        if "variables" in design:
            given.append(f"variables: {len(size.kinds)} with their copies")
        raise InputError(
            f"Bad settings {', '.join(given)}, under the {encoding} encoding. {error}"
        ) from None
