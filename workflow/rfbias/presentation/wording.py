"""Numbers and lists as they read in a sentence."""

import math
from collections.abc import Iterable

MISSING = "\N{EN DASH}"


def number(value: float) -> str:
    if math.isnan(value):
        return MISSING
    text = f"{value:,.0f}" if 1000 <= abs(value) < 1e9 else f"{value + 0.0:.3g}"
    return text.replace("-", "\N{MINUS SIGN}")


def percent(share: float) -> str:
    return MISSING if math.isnan(share) else f"{100 * share:.3g}%"


def joined(items: Iterable[str]) -> str:
    """`a, b and c`, without repeats."""
    *most, last = dict.fromkeys(items)
    return f"{', '.join(most)} and {last}" if most else last


def sentence_case(text: str) -> str:
    return text[:1].upper() + text[1:]


def shortened(text: str, limit: int) -> str:
    """One printable line of at most `limit` characters."""
    text = "".join(character if character.isprintable() else " " for character in text)
    return text if len(text) <= limit else text[: limit - 1] + "\N{HORIZONTAL ELLIPSIS}"
