"""The method behind each name in a study's config: ours, a library's or the user's own."""

import re
from dataclasses import replace
from importlib.util import find_spec
from typing import Any

from rfbias.errors import InputError
from rfbias.inference.catalogue import TESTS
from rfbias.measures.catalogue import LIBRARY_MEASURES, MEASURES, SKLEARN_MEASURES, Method
from rfbias.storage.user_code import fingerprint, providers
from rfbias.tables.dataset import TARGET_ENCODINGS, Shape
from rfbias.validation import as_list, as_number, refusal, unknown_name

METHODS: dict[str, Method] = {**MEASURES, **LIBRARY_MEASURES, **TESTS}
USERS_NAME = re.compile(r"([A-Za-z_]\w*\.)*[A-Za-z_]\w*:[A-Za-z_]\w*", re.ASCII)

_PACKAGES = {"xgboost": "xgboost-cpu"}
"""Where the module's own name would install something far larger."""
_UNKNOWN_COST, _UNKNOWN_SECONDS = 20, 0.2
RESERVED = ("encodings", "files", "seconds_per_fit")
"""Settings that describe a method, and are not passed to it."""


def check_name(name: str) -> str:
    if name not in MEASURES and name not in LIBRARY_MEASURES and not USERS_NAME.fullmatch(name):
        raise unknown_name("importances", name, [*MEASURES, *LIBRARY_MEASURES, "module:function"])
    return name


def method_named(name: str) -> Method:
    """Enough to label its results."""
    return METHODS.get(name) or Method(
        name, name, "its own unit", _UNKNOWN_COST, (), sums_columns=True, keeps_trees=True,
        is_outside=True, least_seconds=_UNKNOWN_SECONDS,
    )  # fmt: skip


def resolve(name: str, engine: str, settings: dict[str, Any]) -> Method:
    """Enough to run it and to key its results."""
    method = method_named(name)
    if engine == "sklearn" and not method.is_outside:
        if name not in SKLEARN_MEASURES:
            key = "tests" if name in TESTS else "importances"
            raise refusal(key, name, f"only {' and '.join(SKLEARN_MEASURES)} with engine sklearn")
        return SKLEARN_MEASURES[name]
    if name not in METHODS:
        files = tuple(map(str, as_list(settings.get("files"))))
        source, libraries = fingerprint(name, files)
        method = replace(method, source=source, files=files, libraries=libraries)
    elif method.extra:
        if find_spec(method.extra) is None:
            package = _PACKAGES.get(method.extra, method.extra)
            raise InputError(f"{name} needs {method.extra}. Install it with: pip install {package}")
        method = replace(method, libraries=(*method.libraries, *providers(method.extra)))
    if "seconds_per_fit" in settings:
        method = replace(method, cost=0, least_seconds=as_number(settings["seconds_per_fit"]))
    encodings = as_list(settings.get("encodings"))
    able = tuple(e for e in method.encodings if not encodings or e in encodings)
    return replace(method, encodings=able)


def why_skipped(method: Method, encoding: str, size: Shape) -> str:
    """Nothing, if the method can do this cell."""
    has_factors = "categorical" in size.kinds
    if encoding not in method.encodings and (has_factors or method.source):
        return "it cannot take that encoding"
    if encoding in TARGET_ENCODINGS and size.classes > 2:
        return "target encoding needs two classes, or numbers"
    return ""
