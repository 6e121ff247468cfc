"""The method behind each name in a study's config: ours, a library's or the user's own."""

from dataclasses import replace
from importlib.util import find_spec
from typing import Any

from rfbias.errors import InputError
from rfbias.inference.catalogue import TESTS
from rfbias.measures.catalogue import (
    LIBRARY_MEASURES,
    LIBRARY_TESTS,
    MEASURES,
    SKLEARN_MEASURES,
    Method,
)
from rfbias.storage.user_code import fingerprint, providers
from rfbias.tables.dataset import TARGET_ENCODINGS, Shape
from rfbias.validation import as_list, as_number, refusal

METHODS: dict[str, Method] = {**MEASURES, **LIBRARY_MEASURES, **TESTS, **LIBRARY_TESTS}

_PACKAGES = {"xgboost": "xgboost-cpu"}
"""Where the module's own name would install something far larger."""
_UNKNOWN_COST, _UNKNOWN_SECONDS = 20, 0.2
RESERVED = ("encodings", "files", "question", "seconds_per_fit")
"""Settings that describe a method, and are not passed to it."""


def method_named(name: str) -> Method:
    """Enough to label its results."""
    return METHODS.get(name) or Method(
        name, name, "its own unit", _UNKNOWN_COST, (), sums_columns=True, keeps_trees=True,
        is_outside=True, least_seconds=_UNKNOWN_SECONDS,
    )  # fmt: skip


def resolve(name: str, is_test: bool, engine: str, settings: dict[str, Any]) -> Method:
    """Enough to run it and to key its results."""
    method = method_named(name)
    if engine == "sklearn" and not method.is_outside:
        if name not in SKLEARN_MEASURES:
            key = "tests" if is_test else "importances"
            raise refusal(key, name, f"only {' and '.join(SKLEARN_MEASURES)} with engine sklearn")
        return SKLEARN_MEASURES[name]
    if name not in METHODS:
        files = tuple(map(str, as_list(settings.get("files"))))
        source, libraries = fingerprint(name, files)
        method = replace(method, source=source, files=files, libraries=libraries)
        if is_test:
            method = replace(method, is_test=True, unit="p-value", sums_columns=False)
    if lacking := [module for module in method.extras if find_spec(module) is None]:
        packages = " ".join(_PACKAGES.get(module, module) for module in lacking)
        raise InputError(
            f"{name} needs {' and '.join(lacking)}. Install with: pip install {packages}"
        )
    extras = (library for module in method.extras for library in providers(module))
    method = replace(method, libraries=(*method.libraries, *extras))
    if "seconds_per_fit" in settings:
        method = replace(method, cost=0, least_seconds=as_number(settings["seconds_per_fit"]))
    encodings = as_list(settings.get("encodings"))
    able = tuple(e for e in method.encodings if not encodings or e in encodings)
    return replace(method, encodings=able, question=settings.get("question", method.question))


def why_skipped(method: Method, encoding: str, size: Shape) -> str:
    """Nothing, if the method can do this cell."""
    has_factors = "categorical" in size.kinds
    if encoding not in method.encodings and (has_factors or method.source):
        return "it cannot take that encoding"
    if encoding == "onehot" and has_factors and method.is_test and method.is_outside:
        return "the p-values of a factor's columns cannot be summed"
    if encoding in TARGET_ENCODINGS and size.classes > 2:
        return "target encoding needs two classes, or numbers"
    return ""
