"""Which keys of a config belong to its design."""

from collections.abc import Mapping
from typing import Any

from rfbias.errors import InputError
from rfbias.studies.designs.catalogue import DESIGNS
from rfbias.studies.designs.own import OwnDesign
from rfbias.studies.options import ForestOptions, StudyOptions
from rfbias.validation import refusal, typed, unknown_key, validate

_COMMON = [*StudyOptions.model_fields, *ForestOptions.model_fields, "methods"]


def design_keys(raw: Mapping[str, Any], design: str) -> dict[str, Any]:
    """All that no other part owns. Any that the design does not take is refused."""
    given = {key: value for key, value in raw.items() if key not in _COMMON}
    if design not in DESIGNS:
        return _of_a_function(given, design)
    own = list(DESIGNS[design].parameters.model_fields)
    for key in (key for key in given if key not in own):
        if owners := _designs_with(key):
            allowed = f"only with design {' or '.join(owners)}; {design} takes {', '.join(own)}"
            raise refusal(key, given[key], allowed)
        raise unknown_key(key, given[key], [*_COMMON, *own])
    return given


def without_design_keys(raw: Mapping[str, Any], design: str) -> dict[str, Any]:
    """A key that is simply unknown stays, to be refused."""
    if design not in DESIGNS:
        return {key: value for key, value in raw.items() if key in _COMMON}
    return {key: value for key, value in raw.items() if not _designs_with(key)}


def _of_a_function(given: dict[str, Any], design: str) -> dict[str, Any]:
    model = {"design": design, "files": given.pop("files", [])}
    named = validate(OwnDesign, model).arguments()
    for name in (name for name in named if name in (*_COMMON, *model)):
        raise InputError(
            f"{design} has an argument {name}, which is a key of the study. Rename it."
        )
    own = [name for name in named if name not in ("seed", "...")]
    for key in given:
        if key == "seed" or not (key in own or "..." in named):
            raise unknown_key(key, given[key], [*own, *_COMMON])
    return typed(given) | model


def _designs_with(key: str) -> list[str]:
    return [name for name, design in DESIGNS.items() if key in design.parameters.model_fields]
