"""Self-contained HTML pages. A page's template extends `base.html`; all text is escaped."""

import base64
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from rfbias.presentation import wording

_BASE = Path(__file__).with_name("base.html")
_MEDIA_TYPES = {"png": "image/png", "svg": "image/svg+xml"}


def can_embed(file_format: str) -> bool:
    return file_format in _MEDIA_TYPES


def data_uri(image: bytes, file_format: str) -> str:
    return f"data:{_MEDIA_TYPES[file_format]};base64,{base64.b64encode(image).decode()}"


def render(template: Path, **context: Any) -> str:
    """Fill a template. `base.html` needs `title`, `settings`, `versions` and `command`."""
    environment = Environment(
        loader=FileSystemLoader([template.parent, _BASE.parent]),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(number=wording.number, percent=wording.percent, setting=_setting)
    return environment.get_template(template.name).render(context)


def _setting(value: Any) -> str:
    """A value much as it is written in a config file."""
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key}: {_setting(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list | tuple):
        return "[" + ", ".join(map(_setting, value)) + "]"
    if isinstance(value, bool):
        return str(value).lower()
    return "null" if value is None else str(value)
