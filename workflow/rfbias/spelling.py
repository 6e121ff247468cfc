"""Options as they are typed: in a shell, or as Python's arguments. Messages use the first."""

import re
import shlex
from collections.abc import Iterator
from contextlib import contextmanager

from rfbias.errors import InputError

_LISTS = {"adjust", "categorical", "coords", "drop", "missing", "not_missing", "numeric"}
_SWITCHES = {"independent", "overwrite"}
_RENAMED = {"target": "y", "out": "folder"}
_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_KEYWORD = r"regression|rows|merge|keep|point|comma|dmy|inf"
_VALUE = rf"""(?:'[^']*'|"(?:[^"\\]|\\.)*")+|[^\s'"=]+=[^\s'"]*\w|(?:{_KEYWORD})\b"""
_MENTION = re.compile(rf"(?<!\w)(?:{_QUOTED})|(?<![\w-])(--[a-z][a-z-]*)(?: (?:{_VALUE}))*")
"""Quoted text is the user's own, and is matched only to be passed over."""


def option(name: str, value: object) -> str:
    """One option as it is typed in a shell."""
    text = str(value)
    return f"--{name.replace('_', '-')}{'=' if text.startswith('-') else ' '}{shlex.quote(text)}"


def in_quotes(value: str) -> str:
    """An option's value within a sentence: quoted for a shell, even where a shell needs none."""
    return f"'{value}'" if (quoted := shlex.quote(value)) == value else quoted


def as_arguments(options: str) -> str:
    """`--drop a --drop b` is `drop=['a', 'b']`."""
    given: dict[str, list[str]] = {}
    for word in shlex.split(options):
        if re.fullmatch(r"--[a-z-]+(=-.*)?", word, re.S):
            flag, *value = word.split("=", 1)
            values = given.setdefault(flag, [])
            values += value
        else:
            values.append(word)
    return ", ".join(_argument(flag, values) for flag, values in given.items())


def in_python(message: str) -> str:
    """With each option that it mentions spelt as an argument."""

    def respelt(found: re.Match[str]) -> str:
        return as_arguments(found[0]) if found[1] else found[0]

    return _MENTION.sub(respelt, message)


@contextmanager
def errors_in_python() -> Iterator[None]:
    try:
        yield
    except InputError as error:
        error.args = (in_python(str(error)),)
        raise


def _argument(flag: str, values: list[str]) -> str:
    name = flag.removeprefix("--").replace("-", "_")
    shown = repr(values if name in _LISTS or len(values) > 1 else values[0]) if values else ""
    if name == "target" and values:
        shown = f"<the values of {shown}>"
    return f"{_RENAMED.get(name, name)}={True if name in _SWITCHES else shown}"
