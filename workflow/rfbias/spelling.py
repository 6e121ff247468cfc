"""Options as they are typed: in a shell, or as Python's arguments. Messages use the first."""

import ast
import re
import shlex
from collections.abc import Iterator
from contextlib import contextmanager

from rfbias.errors import InputError

_LISTS = {"adjust", "categorical", "drop", "missing", "not_missing", "numeric"}
_SWITCHES = {"independent", "overwrite"}
_RENAMED = {"target": "y", "out": "folder"}
_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_KEYWORD = r"regression|rows|merge|keep|point|comma|dmy|inf"
_VALUE = rf"""(?:{_QUOTED})+|[^\s'"=]+=[^\s'"]*\w|(?:{_KEYWORD})\b"""
_MENTION = re.compile(rf"(?<!\w)(?:{_QUOTED})|(?<![\w-])(--[a-z][a-z-]*)((?: (?:{_VALUE}))*)")
"""Quoted text is the user's own, and is matched only to be passed over."""


def option(name: str, value: object) -> str:
    """One option as it is typed in a shell."""
    text = str(value)
    return f"--{name.replace('_', '-')}{'=' if text.startswith('-') else ' '}{shlex.quote(text)}"


def as_arguments(options: str) -> str:
    """`--drop a --drop b` is `drop=['a', 'b']`."""
    given: dict[str, list[str]] = {}
    for word in shlex.split(options):
        if word.startswith("--"):
            flag, *value = word.split("=", 1)
            values = given.setdefault(flag, [])
            values += value
        else:
            values.append(word)
    return ", ".join(_argument(flag, values) for flag, values in given.items())


def in_python(message: str) -> str:
    """With each option that it mentions spelt as an argument."""

    def respelt(found: re.Match[str]) -> str:
        if not found[1]:
            return found[0]
        return _argument(found[1], [_unquoted(value) for value in re.findall(_VALUE, found[2])])

    return _MENTION.sub(respelt, message)


@contextmanager
def errors_in_python() -> Iterator[None]:
    try:
        yield
    except InputError as error:
        error.args = (in_python(str(error)),)
        raise


def _unquoted(value: str) -> str:
    return ast.literal_eval(value) if value[0] in "'\"" else value


def _argument(flag: str, values: list[str]) -> str:
    name = flag.removeprefix("--").replace("-", "_")
    shown = repr(values if name in _LISTS else values[0]) if values else ""
    if name == "target" and values:
        shown = f"<the values of {shown}>"
    return f"{_RENAMED.get(name, name)}={True if name in _SWITCHES else shown}"
