"""Turn a study's config into its grid of cells."""

import itertools
import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from rfbias.forest.settings import ForestSettings
from rfbias.measures.catalogue import LIBRARY_MEASURES, LIBRARY_TESTS, Method
from rfbias.studies import grid_checks
from rfbias.studies.design_keys import design_keys, without_design_keys
from rfbias.studies.designs.catalogue import design_named, settings_of
from rfbias.studies.designs.published import Published
from rfbias.studies.methods import RESERVED, method_named, resolve, why_skipped
from rfbias.studies.options import ForestOptions, MethodOptions, StudyOptions
from rfbias.studies.quantities import TAKEN_NAMES
from rfbias.studies.sweep import Point, Scalar, axis_lengths, sweep
from rfbias.tables.dataset import Shape
from rfbias.validation import as_list, refusal, typed, unknown_name, validate

_NOT_RECORDED = ("overwrite", "threads", "block_size", "job_seconds")


@dataclass(frozen=True)
class Cell:
    design: dict[str, Any]
    size: Shape
    data: str
    """The fingerprint of the design's file or code."""
    forest: dict[str, Any]
    encoding: str
    importance: str
    """The name of a measure or of a test."""
    axes: dict[str, Scalar]
    method_axes: tuple[str, ...]
    """Those that are a setting of one method."""
    setting: str
    """The axes as a label, such as "mtry=3, replace=false"."""
    setting_read: str
    """Only the axes that can change its values."""
    method: Method
    method_settings: dict[str, Any]
    skipped: str = ""
    """Why its method cannot do it."""

    @property
    def labels(self) -> dict[str, Any]:
        coordinates = {"encoding": self.encoding, "importance": self.importance}
        axes = {f"{k}_setting" if k in TAKEN_NAMES else k: v for k, v in self.axes.items()}
        return {"setting": self.setting, **axes, **coordinates}

    def published(self, quantity: str) -> Published | None:
        """Someone else's value, if it was found with this cell's settings."""
        given = self.labels | self.design | self.forest
        known = design_named(self.design["design"]).published
        return next((p for p in known if p.quantity == quantity and p.holds_for(given)), None)


class Study(StudyOptions):
    axes: list[str]
    settings: dict[str, Any]
    """The whole resolved config as JSON data; it parses back to this study."""
    cells: list[Cell]
    skipped: list[Cell]

    @property
    def recorded_settings(self) -> dict[str, Any]:
        """Without those that change no result."""
        return {key: value for key, value in self.settings.items() if key not in _NOT_RECORDED}


def distinct(cells: Iterable[Cell]) -> list[Cell]:
    """Without those that repeat another, in a setting that their method ignores."""
    firsts: dict[tuple[str, str, str], Cell] = {}
    for cell in cells:
        firsts.setdefault((cell.importance, cell.encoding, cell.setting_read), cell)
    return list(firsts.values())


def parse_study(base: Mapping[str, Any], overrides: Mapping[str, Any]) -> Study:
    """The study that config.yaml (`base`) and the command line describe, or one InputError."""
    raw = _merged(_inherited(base, overrides), overrides)
    options = _options(raw, base)
    parameters = design_named(options.design).parameters
    raw_design = parameters.respell(design_keys(raw, options.design))
    raw_forest = _owned_by(ForestOptions, raw)
    raw_methods = _owned_by(MethodOptions, raw)
    if isinstance(given := raw.get("methods"), Mapping):
        # An override may run fewer methods than config.yaml has settings for.
        unused = {*LIBRARY_MEASURES, *LIBRARY_TESTS, *_method_names(base)}
        unused -= {*options.importances, *options.tests}
        raw_methods = {
            "methods": typed({name: given[name] for name in given if name not in unused})
        }
    lengths = axis_lengths(raw_design, parameters.not_swept) | axis_lengths(raw_forest)
    lengths |= axis_lengths(raw_methods, RESERVED)
    grid_checks.check_cell_count(options, lengths)
    designs = sweep(parameters, raw_design, parameters.not_swept)
    forests = sweep(ForestOptions, raw_forest)
    variants = sweep(MethodOptions, raw_methods, RESERVED)
    engines = dict.fromkeys(forest.values["engine"] for forest in forests.points)
    methods = {engine: _methods(options, engine, variants.points[0]) for engine in engines}
    data = [_data(options.design, design) for design in designs.points]
    sizes = [(each.design, each.size) for each in data]
    grid_checks.check_grid(options, sizes, forests.points, methods, len(variants.points))

    cells: list[Cell] = []
    skipped: list[Cell] = []
    for each, forest, variant, encoding in itertools.product(
        data, forests.points, variants.points, options.encodings
    ):
        for name, method in methods[forest.values["engine"]].items():
            cell = _cell(each, forest, variant, encoding, name, method)
            (skipped if cell.skipped else cells).append(cell)
    if not cells:
        first = skipped[0]
        allowed = f"one that {first.importance} can do. Under {first.encoding}, {first.skipped}"
        raise refusal("encodings", options.encodings, allowed)
    settings = options.model_dump() | designs.settings | forests.settings | variants.settings
    return Study.model_construct(
        **dict(options), axes=list(lengths), settings=settings, cells=cells, skipped=skipped
    )


def _method_names(raw: Mapping[str, Any]) -> set[str]:
    return {str(name) for key in ("importances", "tests") for name in as_list(raw.get(key))}


def _options(raw: Mapping[str, Any], base: Mapping[str, Any]) -> StudyOptions:
    """An override may run fewer methods than config.yaml (`base`) has estimators."""
    options = validate(StudyOptions, _owned_by(StudyOptions, raw))
    methods = options.importances + options.tests
    for name in set(options.estimators) - set(methods) - _method_names(base):
        raise unknown_name("estimators", name, methods)
    changes = {"estimators": [name for name in options.estimators if name in methods]}
    if not options.importances and "encodings" not in raw:
        changes["encodings"] = ["factor"]
    return options.model_copy(update=changes)


def _methods(options: StudyOptions, engine: str, variant: Point) -> dict[str, Method]:
    own, names = variant.values["methods"], options.importances + options.tests
    outside = [name for name in names if method_named(name).is_outside]
    for name in own.keys() - set(outside):
        allowed = f"the libraries' and your own methods in this study: {', '.join(outside)}"
        raise refusal("methods", name, allowed)
    return {name: resolve(name, name in options.tests, engine, own.get(name, {})) for name in names}


class _Data(NamedTuple):
    design: dict[str, Any]
    axes: dict[str, Scalar]
    size: Shape
    fingerprint: str


def _data(name: str, point: Point) -> _Data:
    design = {"design": name, **point.values}
    settings = settings_of(design)
    return _Data(design, point.axes, settings.shape(), settings.fingerprint())


def _cell(
    design: _Data, forest: Point, variant: Point, encoding: str, importance: str, method: Method
) -> Cell:
    settings = ForestSettings(**{key: forest.values[key] for key in method.reads}).model_dump()
    own = variant.values["methods"].get(importance, {})
    axes = design.axes | forest.axes | variant.axes
    read = [*design.axes, *method.reads, *["engine"] * (not method.is_outside)]
    read += [axis for axis in variant.axes if axis.startswith(f"{importance}.")]
    return Cell(
        design.design,
        design.size,
        design.fingerprint,
        settings,
        encoding,
        importance,
        axes,
        tuple(variant.axes),
        setting_label(axes),
        setting_label({axis: value for axis, value in axes.items() if axis in read}),
        method,
        {key: value for key, value in own.items() if key not in RESERVED},
        why_skipped(method, encoding, design.size),
    )


def setting_label(axes: Mapping[str, Scalar]) -> str:
    return ", ".join(f"{axis}={_label(value)}" for axis, value in axes.items())


def _label(value: Scalar) -> str:
    return value if isinstance(value, str) else json.dumps(value).removesuffix(".0")


def _inherited(base: Mapping[str, Any], overrides: Mapping[str, Any]) -> Mapping[str, Any]:
    """A new design, or a new set of variables, starts from its own defaults."""
    design = base.get("design", StudyOptions().design)
    if overrides.get("design", design) == design and "variables" not in overrides:
        return base
    return without_design_keys(base, str(design))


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
