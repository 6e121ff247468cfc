"""Numbers and lists as they read in a sentence."""

import math
import re
from collections import Counter
from collections.abc import Iterable

MISSING = "\N{EN DASH}"
_ELLIPSIS = "\N{HORIZONTAL ELLIPSIS}"
_FEWEST_LETTERS = 9
_ABBREVIATIONS = {
    "AIR": "actual impurity reduction",
    "CFI": "conditional feature importance",
    "dCRT": "the distilled conditional randomisation test",
    "GLM": "a generalised linear model",
    "LOCO": "leaving one covariate out",
    "PIMP": "permutation importance with a shuffled target",
    "SHAP": "Shapley additive explanations",
    "UFI": "unbiased feature importance, a Gini that is checked on out-of-bag rows",
}


def number(value: float) -> str:
    if math.isnan(value):
        return MISSING
    text = f"{value:,.0f}" if 1000 <= abs(value) < 1e9 else f"{value + 0.0:.3g}"
    return text.replace("-", "\N{MINUS SIGN}")


def with_interval(value: float, low: float, high: float, is_ratio: bool = False) -> str:
    """`3.5 (2.6 to 4.3)`: to the place of the second digit of the interval's width."""
    if math.isnan(low + high):
        return number(value)
    texts = [number(each) for each in (value, low, high)]
    # The ends of a very wide ratio have no decimal place in common.
    if 1e-6 < high - low < 1e9 and not (is_ratio and (low < 0.05 or high > 100)):
        places = 1 - math.floor(math.log10(high - low))
        places = max(places, 2) if is_ratio else places
        texts = [f"{round(each, places):z,.{max(places, 0)}f}" for each in (value, low, high)]
    elif 0 < high - low < abs(value) / 10:
        digits = 2 + math.ceil(math.log10(abs(value) / (high - low)))
        texts = [f"{each:.{min(digits, 12)}g}" for each in (value, low, high)]
    return "{} ({} to {})".format(*texts).replace("-", "\N{MINUS SIGN}")


def percent(share: float) -> str:
    return MISSING if math.isnan(share) else f"{100 * share:.3g}%"


def joined(items: Iterable[str]) -> str:
    """`a, b and c`, without repeats."""
    *most, last = dict.fromkeys(items)
    return f"{', '.join(most)} and {last}" if most else last


def sentence_case(text: str) -> str:
    """A name such as dCRT or mine:test keeps its case."""
    return text[:1].upper() + text[1:] if re.match(r"[^\W_A-Z]*(?![\w:./])", text) else text


def shortened(text: str, limit: int) -> str:
    """One printable line of at most `limit` characters."""
    if not text.isprintable():
        text = "".join(character if character.isprintable() else " " for character in text)
    return text if len(text) <= limit else text[: limit - 1] + _ELLIPSIS


def shortened_apart(names: Iterable[str], limit: int) -> dict[str, str]:
    """Each name's short form, no two alike. A name that fits stays as it is."""
    short = _from_where_they_differ(list(dict.fromkeys(names)), limit)
    counts, taken = Counter(short.values()), set(short.values())
    for name, text in short.items():
        if counts[text] > 1 and text != name:
            marks = (f" #{place}" for place in range(1, len(taken) + 2))
            numbered = (shortened(text, limit - len(mark)) + mark for mark in marks)
            short[name] = next(each for each in numbered if each not in taken)
            taken.add(short[name])
    return short


def _from_where_they_differ(names: list[str], limit: int) -> dict[str, str]:
    """Names that would merge keep a little of their start, and go on where they differ."""
    short, alike = {name: shortened(name, limit) for name in names}, dict[str, list[str]]()
    for name in names:
        if len(name) > limit >= _FEWEST_LETTERS:
            alike.setdefault(short[name], []).append(name)
    for text, group in alike.items():
        if len(group) > 1:
            head = text[: limit // 3] + _ELLIPSIS
            start = _resumed_at(group, room := limit - len(head))
            rests = _from_where_they_differ([name[start:] for name in group], room)
            short |= {name: head + rests[name[start:]] for name in group}
    return short


def _resumed_at(names: list[str], room: int) -> int:
    """A little before the names first differ: at the start of a word, if one is near."""
    first, last = min(names), max(names)
    shared = next((at for at, letter in enumerate(first) if letter != last[at]), len(first))
    earliest = min(shared - room // 3, max(map(len, names)) - room)
    gap = re.search(r"[\W_]+", first[earliest - 1 : shared])
    return earliest - 1 + gap.end() if gap else earliest


def spelt_out(labels: Iterable[str]) -> str:
    """A sentence for each abbreviation among the labels of measures."""
    words = {word for label in labels for word in label.split()}
    return " ".join(
        f"{short} is {full}." for short, full in _ABBREVIATIONS.items() if short in words
    )
