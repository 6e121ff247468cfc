"""Coordinates: which names look like them, and the rows' places in a Euclidean space."""

import re
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

from rfbias.errors import InputError
from rfbias.phrases import counted, listed

EARTH_RADIUS = 6371.0
"""The mean radius, in kilometres."""
_AXES = (
    ("longitude|long|lon|lng", "latitude|lat"),
    ("eastings?", "northings?"),
    ("east|e", "north|n"),
    ("x", "y"),
)
"""Only the first two are plain enough to take any affix: R's merge makes age.x and age.y."""
_OF_PLACES = (
    "coordinates?|coords?|coor|utm|gps|geo|pos(?:ition)?|loc(?:ation)?|centroid|cent(?:er|re)"
    "|point|grid|map|proj|decimal|dec|dd|deg|wgs|km|m"
)
_GLUED = re.compile(rf"({_OF_PLACES})?({'|'.join(map('|'.join, _AXES))})({_OF_PLACES})?")
_DEGREES = (("longitude", -180, 360), ("latitude", -90, 90))


def coordinate_pairs(names: Sequence[str]) -> list[tuple[str, str]]:
    """Longitude before latitude, and east before north. The surest kinds of pair come first."""
    words = {name: _words(name) for name in names}
    pairs = []
    for kind, axes in enumerate(_AXES):
        first, second = (
            {stem: name for name in names if (stem := _stem(words[name], axis)) is not None}
            for axis in axes
        )
        for stem, name in first.items():
            affixes = [word for word in stem if not word.isdecimal()]
            is_of_places = all(re.fullmatch(_OF_PLACES, word) for word in affixes)
            # A bare east and north are often dummies, and x1 and y1 are any two variables.
            is_plain = kind < 2 or (is_of_places and (affixes or (kind == 3 and not stem)))
            if stem in second and is_plain:
                pairs.append((name, second[stem]))
    return pairs


def as_places(names: Sequence[str], values: ArrayLike) -> NDArray[np.float64]:
    """Axes by rows, from two rows of coordinates. On the globe, distance is the chord in km."""
    try:
        axes = np.array(values, np.float64)
    except TypeError, ValueError:
        raise InputError(f"The coordinates {listed(names)} (--coords) must be numbers.") from None
    for name, axis in zip(names, axes, strict=True):
        if missing := int((~np.isfinite(axis)).sum()):
            raise InputError(f"{name!r} (--coords) is missing in {counted(missing, 'row')}.")
    for order in ([0, 1], [1, 0]):
        ordered = [names[at] for at in order]
        if None not in map(_stem, map(_words, ordered), _AXES[0], strict=True):
            axes = _on_globe(ordered, axes[order])
            break
    if not np.ptp(axes, axis=1).any():
        raise InputError(f"Every row has the same {listed(names)} (--coords): it is one place.")
    return axes


def _on_globe(names: list[str], degrees: NDArray[np.float64]) -> NDArray[np.float64]:
    for name, axis, (kind, low, high) in zip(names, degrees, _DEGREES, strict=True):
        if (outside := axis[(axis < low) | (axis > high)]).size:
            raise InputError(
                f"{name!r} (--coords) holds {outside[0]:g}, and a {kind} lies between {low} and "
                f"{high}. If these are not degrees, rename the columns to x and y."
            )
    longitude, latitude = np.radians([degrees[0] % 360, degrees[1]])
    across = np.cos(latitude) * np.array([np.cos(longitude), np.sin(longitude)])
    return EARTH_RADIUS * np.vstack([across, np.sin(latitude)])


def _words(name: str) -> list[str]:
    """`decimalLatitude`, `utmx` and `lat_2` each have two."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold()
    words: list[str] = []
    for word in re.findall(r"[^\W\d_]+|\d+", spaced):
        glued = _GLUED.fullmatch(word)
        words += filter(None, glued.groups()) if glued else [word]
    return words


def _stem(words: list[str], axis: str) -> tuple[str, ...] | None:
    """The other words of a name that has this axis."""
    others = tuple(word for word in words if not re.fullmatch(axis, word))
    return others if len(others) < len(words) else None
