"""The column that says whether a time ended in the event, or was censored."""

import re
from typing import Any

import numpy as np

from rfbias.errors import InputError
from rfbias.phrases import listed
from rfbias.tables.containers import one_per_row
from rfbias.tables.frames import Variable, encode
from rfbias.tables.target import Target

FEWEST_EVENTS = 5
_SEEN = re.compile(r"1|true|t|yes|y|dead|died|death|deceased|event|failed|failure|relapsed?")
_CENSORED = re.compile(r"0|false|f|no|n|alive|living|censored|survived|no event")


def events_of(status: Variable, name: str, wanted: str) -> np.ndarray:
    """1 where the event was seen, 0 where not, and NaN where it is missing."""
    status = status.as_levels()
    labels = [label.casefold() for label in status.labels]
    if wanted and wanted.casefold() not in labels:
        raise InputError(
            f"{name!r} has no value {wanted!r} (--event), only {listed(status.labels)}."
        )
    seen = [label == wanted.casefold() for label in labels] if wanted else _evident(labels, name)
    if seen is None:
        raise InputError(
            f"{name!r} holds {listed(status.labels)}, and which of them is the event is not "
            f"evident. Say so with --event {f'{name}=VALUE'!r}; the others count as censored."
        )
    return np.append(seen, np.nan)[np.nan_to_num(status.values, nan=-1).astype(np.intp)]


def censored_target(times: Variable, events: np.ndarray, name: str) -> Target:
    if times.kind != "numeric" or times.is_date or (times.values < 0).any():
        raise InputError(f"With an event, the target {name!r} must be a length of time: 0 or more.")
    if events.sum() < FEWEST_EVENTS:
        raise InputError(f"Only {events.sum():.0f} events were seen; {FEWEST_EVENTS} are needed.")
    return Target.censored(times.values, events)


def censored_from_arrays(X: Any, y: Any, event: Any) -> Target:
    times, status = (one_per_row(v, n, len(y), X=X)[0] for n, v in (("y", y), ("event", event)))
    events = events_of(encode(status), "event", "")
    if np.isnan(events).any():
        raise InputError("event is missing in some rows; remove those rows from X and y.")
    return censored_target(encode(times), events, "y")


def _evident(labels: list[str], name: str) -> list[bool] | None:
    if labels == ["1", "2"]:  # as in R's survival package
        labels = ["0", "1"]
    words = [label.rpartition(":")[2].strip() for label in labels]  # cBioPortal has 1:DECEASED
    if not all(_SEEN.fullmatch(word) or _CENSORED.fullmatch(word) for word in words):
        return None
    # In a column called "censored", 1 has been used for either.
    if re.search("cens|alive|surviv(ed|or)", name.casefold()) and all(
        len(word) <= 3 or word in ("true", "false") for word in words
    ):
        return None
    return [bool(_SEEN.fullmatch(word)) for word in words]
