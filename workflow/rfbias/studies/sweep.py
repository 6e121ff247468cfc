"""Expand settings given as lists into every combination of their values."""

import copy
import itertools
import math
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from rfbias.validation import Options, refusal, refuse_repeats, validate

KeyPath = tuple[Any, ...]
Scalar = str | int | float | bool | None


@dataclass(frozen=True)
class Point:
    """One validated combination."""

    values: dict[str, Any]
    axes: dict[str, Scalar]


@dataclass(frozen=True)
class Sweep:
    points: list[Point]
    settings: dict[str, Any]
    """The resolved settings, with the swept ones still lists."""


def axis_lengths(raw: Mapping[str, Any], fixed: Collection[str] = ()) -> dict[str, int]:
    """The number of values on each axis, known before anything is expanded."""
    return {_axis_name(path): len(values) for path, values in _lists(raw, fixed)}


def sweep(model_class: type[Options], raw: Mapping[str, Any], fixed: Collection[str] = ()) -> Sweep:
    """Validate every combination, the last axis varying fastest. `fixed` keys hold no axes."""
    lists = dict(_lists(raw, fixed))
    points = []
    for combination in itertools.product(*lists.values()):
        chosen = _replaced(raw, dict(zip(lists, combination, strict=True)))
        values = validate(model_class, chosen).model_dump()
        points.append(Point(values, {_axis_name(p): _at(values, p) for p in lists}))

    resolved, stride = {}, math.prod(map(len, lists.values()))
    for path, given in lists.items():
        stride //= len(given)
        resolved[path] = [points[i * stride].axes[_axis_name(path)] for i in range(len(given))]
        if isinstance(resolved[path][0], Mapping):  # A null entry reads as an empty mapping.
            raise refusal(".".join(path), given, "a mapping")
        refuse_repeats(".".join(path), resolved[path])
    return Sweep(points, _replaced(points[0].values, resolved))


def _lists(
    raw: Mapping[str, Any], fixed: Collection[str], above: KeyPath = ()
) -> Iterator[tuple[KeyPath, list[Any]]]:
    # Sorted, so that the grid does not depend on the order of the keys in the file.
    for key in sorted(raw.keys() - set(fixed), key=str):
        path, value = (*above, key), raw[key]
        if isinstance(value, Mapping):
            yield from _lists(value, fixed, path)
        elif isinstance(value, list):
            if not value or any(isinstance(entry, Mapping | list) for entry in value):
                raise refusal(".".join(path), value, "one value, or a list of at least one value")
            yield path, value


def _axis_name(path: KeyPath) -> str:
    if path[0] == "interactions":
        return f"{path[-1]}.effect"
    return ".".join(path[1:] if path[0] == "methods" else path[-2:])


def _at(values: Any, path: KeyPath) -> Any:
    for key in path:
        values = values[key]
    return values


def _replaced(raw: Mapping[str, Any], changes: Mapping[KeyPath, Any]) -> dict[str, Any]:
    result = copy.deepcopy(dict(raw))
    for path, value in changes.items():
        _at(result, path[:-1])[path[-1]] = value
    return result
