"""The column that says whether a time ended in the event, or was censored.

Reading it backwards inverts every answer, so only names and values that settle it are read unasked.
"""

import re
from typing import Any, NamedTuple

import numpy as np

from rfbias.errors import InputError
from rfbias.phrases import listed, quoted
from rfbias.spelling import in_quotes
from rfbias.tables.containers import one_per_row
from rfbias.tables.frames import Variable, encode
from rfbias.tables.study_design import Declared, entry_times
from rfbias.tables.target import Target

FEWEST_EVENTS = 5
_EVENT_WORDS = re.compile(
    r"events?|dead|died|deaths?|deceased|mortality|fail(ed|ure)?|relapsed?|recur(red|rence)?"
    r"|progress(ed|ion)|churn(ed)?|default(ed)?|arrest(ed)?|readmitted|observed"
)
_NEUTRAL_WORDS = (
    r"is|has|had|was|any|all|cause|or|in|up|flag|ind(icator)?|occurred|hosp(ital)?|cv|cardiac"
    r"|cancer|d|days?|y|yr|years?"
)
"""Any other word in a name might turn its meaning round, as in event_free or death_neg."""
_OUTCOME_WORDS = {"status", "state", "outcome"}
_OPPOSITE_FIELD = re.compile(r"censored|cnsr|alive|living|survived|active|.*free")
"""Not "cens" or "censor", which scikit-survival's own tables use for the event."""
ENDPOINTS = r"os|[dempr]fs|dmfs|dss|css|fu|follow(up)?"
_STATUS_WORDS = rf"({ENDPOINTS}|f)?stat(us)?|delta"
_YES, _NO = {"1", "true", "t", "yes", "y"}, {"0", "false", "f", "no", "n"}
_SEEN = re.compile(r"dead|died|death|deceased|event|failed|failure|relapsed?")
_CENSORED = re.compile(r"alive|living|censored|survived|no event")


class Events(NamedTuple):
    seen: np.ndarray
    """1 where the event was seen, 0 where not, and NaN where it is missing."""
    labels: tuple[str, ...]
    """The values that mean the event."""
    others: tuple[str, ...]
    """Those that count as censored, if one of them may be a competing event."""


def events_of(status: Variable, name: str, wanted: str = "", is_array: bool = False) -> Events:
    """An array may have been computed from the column whose name it still has."""
    status = status.as_levels()
    labels = [label.casefold() for label in status.labels]
    if not labels:
        raise InputError(f"{name!r} (--event) is empty: it has no values.")
    if wanted and wanted.casefold() not in labels:
        raise InputError(
            f"{name!r} has no value {wanted!r} (--event), only {listed(status.labels)}."
        )
    seen = [label == wanted.casefold() for label in labels]
    if not wanted and not (seen := evident_events(labels, name, is_array)):
        remedy = (
            "Pass an array without a name that is true for the event: "
            "event=(values == VALUE).to_numpy()"
            if is_array
            else f"Say so with --event {in_quotes(f'{name}=VALUE')}"
        )
        raise InputError(
            f"{name!r} holds {listed(status.labels)}, and which of them is the event is not "
            f"evident. {remedy}; the others count as censored."
        )
    per_row = np.append(seen, np.nan)[np.nan_to_num(status.values, nan=-1).astype(np.intp)]
    others = [label for label, is_seen in zip(status.labels, seen, strict=True) if not is_seen]
    may_compete = len(others) > 1 or any(_SEEN.fullmatch(label.casefold()) for label in others)
    return Events(
        per_row,
        tuple(np.compress(seen, status.labels).tolist()),
        tuple(others) if may_compete else (),
    )


def censored_target(
    times: Variable, events: np.ndarray, name: str, entry: Declared | None = None
) -> Target:
    if times.kind != "numeric" or times.is_date or (times.values < 0).any():
        raise InputError(f"With an event, the target {name!r} must be a length of time: 0 or more.")
    if events.sum() < FEWEST_EVENTS:
        raise InputError(f"{FEWEST_EVENTS} events are needed; the rows hold {events.sum():.0f}.")
    first = times.values[events > 0].min()
    if first == times.values.max() and events[times.values == first].all():
        raise InputError(
            f"Every event has the same {quoted(name)}, {first:g}, and no other row was followed "
            "that long, so there is no row to compare an event with. Check that these are the "
            "events' own times, or take the event itself as the target."
        )
    if entry is None:
        return Target.censored(times.values, events)
    target = Target.censored(times.values, events, entry_times(entry, times.values))
    if np.allclose(target.values, 0):
        raise InputError(
            f"No other row is at risk when an event is seen, so there is no row to compare one "
            f"with. Check that {quoted(entry.name)} (--entry) and {quoted(name)} are on one clock."
        )
    return target


def censored_from_arrays(X: Any, y: Any, event: Any, entry: Declared | None = None) -> Target:
    times, (status, name) = one_per_row(y, "y", len(y))[0], one_per_row(event, "event", len(y), X=X)
    events = events_of(encode(status), "event" if name is None else str(name), is_array=True).seen
    if np.isnan(events).any():
        raise InputError("event is missing in some rows; remove those rows from X and y.")
    return censored_target(encode(times), events, "y", entry)


def words_of(name: str) -> list[str]:
    """`eventFree_2` has "event" and "free"."""
    return re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold())


def is_named_status(name: str) -> bool:
    """Bare, or of an endpoint. A vital_status or an account_status of 1 can mean either."""
    words = [word for word in words_of(name) if not re.fullmatch(f"{ENDPOINTS}|up", word)]
    return len(words) == 1 and bool(re.fullmatch(_STATUS_WORDS, words[0]))


def _is_named_event(name: str) -> bool:
    neutral = f"{ENDPOINTS}|{_STATUS_WORDS}|{_NEUTRAL_WORDS}"
    words = [word for word in words_of(name) if not re.fullmatch(neutral, word)]
    return bool(words) and all(map(_EVENT_WORDS.fullmatch, words))


def evident_events(labels: list[str], name: str, is_array: bool = False) -> list[bool]:
    """Whether each label, in lower case, is the event. Empty if that is not evident."""
    said = [label.rpartition(":")[2].strip() for label in labels]  # cBioPortal has 1:DECEASED
    if all(_SEEN.fullmatch(word) or _CENSORED.fullmatch(word) for word in said):
        return [bool(_SEEN.fullmatch(word)) for word in said]
    words = words_of(name)
    if words == ["cnsr"] and not is_array and all(map(str.isdecimal, labels)):
        return [label == "0" for label in labels]  # CDISC's ADTTE: any other value is censored
    if labels == ["1", "2"] and (is_named_status(name) or words == ["event"]):
        return [False, True]  # as in R's survival package
    is_named = is_named_status(name) or _is_named_event(name)
    # Such as table["vital_status"] == "Dead".
    is_condition = is_array and set(labels) <= {"true", "false"} and _OUTCOME_WORDS & set(words)
    if (is_named or is_condition) and set(labels) <= _YES | _NO:
        return [label in _YES for label in labels]
    return []


def split_survival(y: Any, event: Any) -> tuple[Any, Any]:
    """scikit-survival holds the events and the times as the two fields of y."""
    fields = getattr(getattr(y, "dtype", None), "names", None)
    if not fields:
        return y, event
    if event is not None or len(fields) != 2 or y.dtype[0].kind != "b":
        raise InputError("A y with fields must hold a boolean event and a time, with no event=.")
    if any(map(_OPPOSITE_FIELD.fullmatch, words_of(fields[0]))):
        raise InputError(
            f"y's first field must be true where the event was seen, and its name, {fields[0]!r}, "
            "suggests the opposite. Turn it round if need be, and name it 'event'."
        )
    return y[fields[1]], y[fields[0]]
