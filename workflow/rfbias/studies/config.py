"""Turn a study's config into its grid of cells."""

import itertools
import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from rfbias.forest.settings import ForestSettings
from rfbias.measures.catalogue import Method
from rfbias.studies import grid_checks
from rfbias.studies.designs.catalogue import DESIGNS
from rfbias.studies.designs.published import Published
from rfbias.studies.options import ENGINES, ForestOptions, StudyOptions
from rfbias.studies.sweep import Point, Scalar, axis_lengths, sweep
from rfbias.validation import refusal, unknown_key, validate

_NOT_RECORDED = ("overwrite", "threads", "block_size", "job_seconds")


@dataclass(frozen=True)
class Cell:
    design: dict[str, Any]
    forest: dict[str, Any]
    encoding: str
    importance: str
    """The name of a measure or of a test."""
    axes: dict[str, Scalar]
    setting: str
    """The axes as a label, such as "mtry=3, replace=false"."""
    method: Method

    @property
    def labels(self) -> dict[str, Any]:
        coordinates = {"encoding": self.encoding, "importance": self.importance}
        return {"setting": self.setting, **self.axes, **coordinates}

    def published(self, quantity: str) -> Published | None:
        """Someone else's value, if it was found with this cell's settings."""
        given = self.labels | self.design | self.forest
        known = DESIGNS[self.design["design"]].published
        return next((p for p in known if p.quantity == quantity and p.holds_for(given)), None)


class Study(StudyOptions):
    axes: list[str]
    settings: dict[str, Any]
    """The whole resolved config as JSON data; it parses back to this study."""
    cells: list[Cell]

    @property
    def recorded_settings(self) -> dict[str, Any]:
        """Without those that change no result."""
        return {key: value for key, value in self.settings.items() if key not in _NOT_RECORDED}


def parse_study(base: Mapping[str, Any], overrides: Mapping[str, Any]) -> Study:
    """The study that config.yaml (`base`) and the command line describe, or one InputError."""
    raw = _merged(_inherited(base, overrides), overrides)
    options = validate(StudyOptions, _owned_by(StudyOptions, raw))
    _check_keys(raw, options.design)

    parameters = DESIGNS[options.design].parameters
    raw_design = parameters.respell(_owned_by(parameters, raw))
    raw_forest = _owned_by(ForestOptions, raw)
    lengths = axis_lengths(raw_design) | axis_lengths(raw_forest)
    grid_checks.check_cell_count(options, lengths)
    designs, forests = sweep(parameters, raw_design), sweep(ForestOptions, raw_forest)
    grid_checks.check_grid(options, designs.points, forests.points)

    names = options.importances + options.tests
    grid = itertools.product(designs.points, forests.points, options.encodings, names)
    cells = [_cell(options.design, *coordinates) for coordinates in grid]
    settings = options.model_dump() | designs.settings | forests.settings
    return Study.model_construct(
        **dict(options), axes=list(lengths), settings=settings, cells=cells
    )


def _cell(name: str, design: Point, forest: Point, encoding: str, importance: str) -> Cell:
    method = ENGINES[forest.values["engine"]][importance]
    settings = ForestSettings(**{key: forest.values[key] for key in method.reads}).model_dump()
    axes = design.axes | forest.axes
    label = ", ".join(f"{axis}={_label(value)}" for axis, value in axes.items())
    return Cell(
        {"design": name, **design.values}, settings, encoding, importance, axes, label, method
    )


def _label(value: Scalar) -> str:
    return value if isinstance(value, str) else json.dumps(value).removesuffix(".0")


def _designs_with(key: str) -> list[str]:
    return [name for name, design in DESIGNS.items() if key in design.parameters.model_fields]


def _inherited(base: Mapping[str, Any], overrides: Mapping[str, Any]) -> Mapping[str, Any]:
    """A new design, or a new set of variables, starts from its own defaults."""
    design = base.get("design", StudyOptions().design)
    if overrides.get("design", design) == design and "variables" not in overrides:
        return base
    return {key: value for key, value in base.items() if not _designs_with(key)}


def _merged(base: Mapping[Any, Any], overrides: Mapping[Any, Any]) -> dict[str, Any]:
    """Mappings merge and all else replaces. Keys become text, as YAML may read them as numbers."""
    result: dict[str, Any] = {}
    for key, value in itertools.chain(base.items(), overrides.items()):
        if isinstance(value, Mapping):
            earlier = result.get(str(key))
            value = _merged(earlier if isinstance(earlier, Mapping) else {}, value)
        result[str(key)] = value
    return result


def _owned_by(model_class: type[Any], raw: Mapping[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in raw.items() if key in model_class.model_fields}


def _check_keys(raw: Mapping[str, Any], design: str) -> None:
    own = list(DESIGNS[design].parameters.model_fields)
    known = [*StudyOptions.model_fields, *own, *ForestOptions.model_fields]
    for key, value in raw.items():
        if key in known:
            continue
        if owners := _designs_with(key):
            allowed = f"only with design {' or '.join(owners)}; {design} takes {', '.join(own)}"
            raise refusal(key, value, allowed)
        raise unknown_key(key, value, known)
