"""What a user's design returns, as a simulation."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any, get_args

import numpy as np
import pandas as pd

from rfbias.errors import InputError
from rfbias.phrases import listed
from rfbias.spelling import errors_in_python
from rfbias.studies.designs.base import Simulation
from rfbias.studies.doors.functions import Function
from rfbias.tables.arrays import with_design
from rfbias.tables.containers import as_frame, one_per_row, split_columns
from rfbias.tables.dataset import Dataset
from rfbias.tables.events import split_survival
from rfbias.tables.frames import encode
from rfbias.tables.options import Task
from rfbias.tables.places import as_places
from rfbias.tables.study_design import DESIGN_ROLES, Declared

SEED_OFFSET = 1_000_000
"""Past every method's seed. With the same one, a method's knockoffs would be the data again."""
_PARTS = ("X", "y", "truth")
_PER_ROW = ("event", "groups", "coords", "time", *DESIGN_ROLES)
_SURV = {("time", "status"): ("y", "event"), ("start", "stop", "status"): ("entry", "y", "event")}
"""The columns of R's Surv."""
_SEEDS_TRIED = 20


class _Unusable(InputError):
    """This draw cannot be analysed, though another seed's may be: it has one class, say."""


def simulator(
    function: Function, settings: dict[str, Any]
) -> tuple[Simulation, Callable[[int], Simulation]]:
    """The first usable draw, and a way to draw. An unusable draw is the first, with a `fault`."""

    def draw(seed: int, task: str = "auto") -> Simulation:
        own = seed + SEED_OFFSET
        try:
            return _simulation(function.call(own, **function.taken(seed=own), **settings), task)
        except InputError as error:
            at = ", ".join(f"{key}={value!r}" for key, value in ({"seed": own} | settings).items())
            raise type(error)(f"The design {function.reference}({at}) {error}") from error

    faults = []
    for first_seed in range(_SEEDS_TRIED):
        try:
            first = draw(first_seed)
            break
        except _Unusable as error:
            faults.append(error)
    else:
        raise faults[0]

    # Counts that happen to have two values at one seed are still numbers.
    task = "auto" if first.dataset.target.has_classes else "regression"

    def simulate(seed: int) -> Simulation:
        try:
            drawn = first if seed == first_seed else draw(seed, task)
        except _Unusable as error:
            return replace(first, fault=f"The design {error.__cause__}")
        if drawn.dataset.names != first.dataset.names:
            raise InputError(
                f"The design {function.reference} must give the same columns for every seed, and "
                f"those of seed {seed + SEED_OFFSET} differ."
            )
        if drawn.dataset.target.has_classes != first.dataset.target.has_classes:
            raise InputError(
                f"The design {function.reference} gives a y of two values for some seeds, and of "
                'more for others. Say what it is: also return task, as "regression" or '
                '"classification".'
            )
        return drawn

    return first, simulate


def _simulation(returned: Any, task: str) -> Simulation:
    parts = _by_name(returned)
    task = str(np.ravel(parts.get("task", task))[0])
    if task not in get_args(Task):
        raise InputError(f"returned the task {task!r}. Allowed: {', '.join(get_args(Task))}.")
    try:
        with errors_in_python():
            X = as_frame(parts["X"]).rename(columns=str)
            flags = [name for name, dtype in X.dtypes.items() if pd.api.types.is_bool_dtype(dtype)]
            X = X.astype(dict.fromkeys(flags, float))
            per_row = {role: parts[role] for role in _PER_ROW if parts.get(role) is not None}
            dataset, per_row = _dataset(X, parts["y"], task, per_row)
    except InputError as error:
        raise _Unusable(f"gave data that cannot be used. {error}") from error
    others = {name: encode(x.array) for name, x in X.items() if x.dtype.kind not in "iuf"}
    level_names = {name: x.categories for name, x in others.items() if x.kind != "numeric"}
    levels = [len(level_names[n]) if n in level_names else len(X) for n in dataset.names]
    truth = _truth(parts["truth"], dataset.names)
    borrowers = [str(name) for name in np.atleast_1d(parts.get("borrows", []))]
    if strange := [name for name in borrowers if name not in dataset.names]:
        raise InputError(f"names {listed(strange)} in borrows, but X has no such column.")
    relevant, has_sizes = truth.to_numpy(float) != 0, truth.dtype != bool
    return Simulation(
        replace(dataset, dates=tuple(name for name, x in others.items() if x.is_date)),
        np.array(levels),
        relevant,
        np.isin(dataset.names, borrowers) & ~relevant,
        truth.to_numpy(float) if has_sizes else None,
        level_names,
        per_row,
        None if dataset.target.has_classes else np.ravel(np.asarray(parts["y"], float)),
    )


def _by_name(returned: Any) -> dict[str, Any]:
    if isinstance(returned, tuple | list) and len(returned) in (3, 4):
        more = returned[3] if len(returned) == 4 else {}
        if isinstance(more, Mapping):
            returned = dict(zip(_PARTS, returned, strict=False)) | dict(more)
    if not isinstance(returned, Mapping) or not set(_PARTS) <= set(returned):
        raise InputError("must return X, y and truth: in that order, or by those names.")
    known = (*_PER_ROW, "borrows", "task")
    if strange := [str(name) for name in returned if name not in (*_PARTS, *known)]:
        raise InputError(f"returned {listed(strange)}. Allowed: {', '.join(known)}.")
    parts = {name: value for name, value in returned.items() if value is not None or name in _PARTS}
    if isinstance(y := parts["y"], pd.DataFrame) and tuple(y) in _SURV:
        parts |= {role: y[name].to_numpy() for role, name in zip(_SURV[tuple(y)], y, strict=True)}
    parts["y"], parts["event"] = split_survival(parts["y"], parts.get("event"))
    return parts


def _dataset(
    X: pd.DataFrame, y: Any, task: str, given: dict[str, Any]
) -> tuple[Dataset, dict[str, Any]]:
    """With the values for each row that a method may ask for."""
    rows, per_row = len(X), dict[str, Any]()
    for role in given.keys() & {"time", *DESIGN_ROLES}:
        per_row[role] = Declared.from_array(role, given[role], rows, X=X).complete()
    if "event" in given:
        seen = encode(one_per_row(given["event"], "event", rows, X=X)[0]).as_levels()
        if not set(seen.labels) <= {"0", "1", "False", "True"} or np.isnan(seen.values).any():
            raise InputError("event must be true or 1 where it was seen, and else false or 0.")
        per_row["event"] = np.isin(seen.labels, ["1", "True"])[seen.values.astype(int)]
    roles = {role: per_row.get(role) for role in DESIGN_ROLES}
    dataset = with_design(X, y, task, None, per_row.get("event"), roles)
    if dataset.rows < rows:
        raise InputError("weights must be above 0.")
    dataset = replace(dataset, time=per_row.get("time"))
    if "groups" in given:
        columns = (
            Declared.from_array("group", x, rows, X=X) for x in split_columns(given["groups"])
        )
        codes = (np.unique(each.complete(), return_inverse=True)[1] for each in columns)
        dataset = dataset.grouped_by({f"group {at}": each for at, each in enumerate(codes, 1)})
        per_row["groups"] = dataset.groups
    if "coords" in given:
        axes = [Declared.from_array("coords", x, rows, X=X) for x in split_columns(given["coords"])]
        if len(axes) != 2:
            raise InputError("coords must have two columns.")
        names, values = [axis.name for axis in axes], np.array([axis.numbers() for axis in axes])
        dataset = replace(dataset, places=as_places(names, values))
        per_row["coords"] = pd.DataFrame(
            values.T, columns=names if len(set(names)) > 1 else ["x", "y"]
        )
    return dataset, per_row


def _truth(given: Any, names: tuple[str, ...]) -> pd.Series:
    rule = "must give a number, or true or false, as the truth of each column of X"
    try:
        truth = pd.Series(
            {k: np.asarray(v).item() for k, v in given.items()}
            if isinstance(given, Mapping)
            else given
        )
        is_known = np.isfinite(truth.to_numpy(float)).all()
    except TypeError, ValueError:
        is_known = False
    if not is_known:
        raise InputError(f"{rule}.")
    if truth.index.equals(pd.RangeIndex(len(names))):
        return truth
    if isinstance(truth.index, pd.RangeIndex):
        raise InputError(f"{rule}: {len(names):,} values, not {len(truth):,}.")
    truth = truth.rename(str)
    if odd := sorted(set(names) ^ set(truth.index)) or list(truth.index[truth.index.duplicated()]):
        raise InputError(f"{rule}, by name. They differ in {listed(odd)}.")
    return truth[list(names)]
