"""Settings from YAML, the command line or Python: pydantic checks them, one message explains."""

import datetime
import difflib
import json
import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any, get_args, get_origin

import pydantic
from pydantic import BeforeValidator, ConfigDict, field_validator, model_validator

from rfbias.errors import InputError

_NULLS = ("null", "Null", "NULL", "None", "~")
_LITERAL = re.compile(r"-?(0|[1-9][0-9]*)(\.[0-9]+)?([eE][-+]?[0-9]+)?|[Tt]rue|[Ff]alse|null")
_ALLOWED = {
    "bool": "true or false",
    "dict": "a mapping",
    "finite_number": "a number",
    "float": "a number",
    "greater_than_equal": "at least {ge:,}",
    "greater_than": "above {gt:,}",
    "int": "a whole number",
    "less_than_equal": "at most {le:,}",
    "less_than": "below {lt:,}",
    "model_type": "a mapping",
    "string_type": "text",
    "too_short": "a list or mapping that is not empty",
}
"""By the start of pydantic's name for the fault. Others keep pydantic's words."""


def as_number(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError("a number, or a whole number where it counts something")
    if isinstance(value, str) and not value.isdecimal():
        with suppress(ValueError):
            value = float(value)  # such as 1e3
    return 0 if value == 0 else value  # -0.0 would hash differently


def typed(value: Any) -> Any:
    """For settings of no declared type: `--config` gives lists as text, and YAML 1e-3."""
    if isinstance(value, Mapping):
        return {key: typed(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(typed, value))
    is_literal = isinstance(value, str) and _LITERAL.fullmatch(value)
    return json.loads(value.lower()) if is_literal else _plain(value)


def as_list(value: Any) -> list[Any]:
    entries = value if isinstance(value, list) else [] if value is None else [value]
    if _has_repeats(entries):
        raise ValueError("a list without repeated entries")
    return entries


Names = Annotated[list[str], BeforeValidator(as_list)]


class Options(pydantic.BaseModel):
    """Base of every group of settings. It undoes what YAML, `--config` and NumPy do to values."""

    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        allow_inf_nan=False,
        validate_default=True,
        coerce_numbers_to_str=True,
        defer_build=True,
    )

    @model_validator(mode="before")
    @classmethod
    def _check_keys(cls, raw: Any) -> Any:
        raw = {} if raw is None else _plain(raw)
        for key in raw if isinstance(raw, dict) else ():
            if key not in cls.model_fields:
                raise _UnknownKey(key, raw[key], list(cls.model_fields))
        return raw

    @field_validator("*", mode="before")
    @classmethod
    def _respell(cls, value: Any, info: pydantic.ValidationInfo) -> Any:
        annotation = cls.model_fields[str(info.field_name)].annotation
        if get_origin(annotation) is list:
            return as_list(value)
        if get_origin(annotation) is dict:
            return {} if value is None else value
        types = {annotation, *get_args(annotation)}
        # "None" can be a real name, so it means null only where text is not expected.
        if type(None) in types and value in (_NULLS[:1] if str in types else _NULLS):
            return None
        return as_number(value) if types & {int, float} else value


class _UnknownKey(ValueError):
    pass


def validate[Model: Options](
    model: type[Model], raw: Any, under: str = "", noun: str = "setting"
) -> Model:
    """Build the model or raise InputError. `under` is the key that `raw` sits under, if any."""
    try:
        return model.model_validate(raw)
    except pydantic.ValidationError as error:
        fault = error.errors()[0]
    path = [part for part in (under, *fault["loc"]) if part and isinstance(part, str)]
    key, context = ".".join(path), fault.get("ctx", {})
    cause = context.get("error")
    if isinstance(cause, InputError):
        raise cause
    if isinstance(cause, _UnknownKey):
        name, value, known = cause.args
        raise unknown_key(".".join([*path, name]), value, known, noun)
    if fault["type"] == "missing":
        needed = model.model_fields[path[-1]].description
        raise InputError(f"Missing {noun} {key}. Needed: {needed}")
    if fault["type"] == "literal_error":
        raise unknown_name(key, fault["input"], context["expected"].split("'")[1::2], noun)
    worded = (_ALLOWED[start] for start in _ALLOWED if fault["type"].startswith(start))
    allowed = str(cause or next(worded, "").format(**context) or fault["msg"])
    raise refusal(key, fault["input"], allowed, noun)


def read_yaml(path: str | Path) -> dict[str, Any]:
    """The settings in a YAML file; none if it is empty. A repeated key is an error."""
    from ruamel.yaml import YAML, YAMLError  # late, as no job reads YAML

    try:
        content = YAML(typ="safe", pure=True).load(Path(path).read_bytes())
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    except (YAMLError, ValueError) as error:  # ValueError: a date such as 2024-13-01
        mark = getattr(error, "problem_mark", None)
        line = f" at line {mark.line + 1}" if mark else ""
        problem = getattr(error, "problem", None) or str(error).splitlines()[0]
        raise InputError(f"{path} is not valid YAML{line}: {problem}.") from None
    if not isinstance(content, dict | None):
        raise InputError(f"{path} must hold `key: value` lines, not {_shown(content)}.")
    return content or {}


def refusal(key: str, value: object, allowed: str, noun: str = "setting") -> InputError:
    """The error for a value that a key does not take."""
    return InputError(f"Bad {noun} {key}: {_shown(value)}. Allowed: {allowed}.")


def unknown_key(key: str, value: object, known: Iterable[str], noun: str = "setting") -> InputError:
    """The error for a key, possibly dotted, whose last part is not among `known`."""
    names = _names(key.rpartition(".")[2], list(known))
    return InputError(f"Unknown {noun} {key}: {_shown(value)}. Allowed keys: {names}.")


def unknown_name(
    key: str, value: object, known: Iterable[str], noun: str = "setting"
) -> InputError:
    return refusal(key, value, f"one of {_names(value, list(known))}", noun)


def refuse_repeats(key: str, values: Sequence[object]) -> None:
    if _has_repeats(values):
        raise refusal(key, values, "a list without repeated entries")


def _has_repeats(values: Sequence[object]) -> bool:
    return len(set(map(repr, values))) < len(values)


def _plain(value: Any) -> Any:
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, Mapping):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_plain, value))
    return str(value) if isinstance(value, datetime.date | Path) else value


def _names(given: object, known: list[str]) -> str:
    near = difflib.get_close_matches(str(given).lower(), known, n=2)
    return ", ".join(known) + (f" (did you mean {' or '.join(near)}?)" if near else "")


def _shown(value: object) -> str:
    text = json.dumps(value, default=str, ensure_ascii=False, skipkeys=True)
    return text if len(text) <= 120 else f"{text[:117]}..."
