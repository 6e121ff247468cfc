"""Sampling weights, exposures and entry times: what they may hold, and the target they make."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rfbias.errors import InputError
from rfbias.phrases import counted, listed
from rfbias.tables.containers import one_per_row
from rfbias.tables.frames import Variable, encode
from rfbias.tables.target import Target

DESIGN_ROLES = ("weights", "exposure", "entry")
Locate = Callable[[int], str]
"""Where the user finds one of the rows."""


@dataclass(frozen=True)
class Declared:
    """A column that was given to an option, and must have a value in every row."""

    role: str
    name: str
    variable: Variable
    locate: Locate

    @classmethod
    def from_array(cls, role: str, values: Any, rows: int, **beside: Any) -> Declared:
        array, name = one_per_row(values, role, rows, **beside)
        return cls(role, str(name or role), encode(array), lambda row: f"row {row + 1:,}")

    def complete(self) -> NDArray[np.float64]:
        if (missing := np.isnan(self.variable.values)).any():
            place = self.locate(int(missing.argmax()))
            raise InputError(
                f"The --{self.role} column {self.name!r} is missing, first in {place}."
            )
        return self.variable.values

    def numbers(self) -> NDArray[np.float64]:
        values, variable = self.complete(), self.variable
        if variable.kind != "numeric" or variable.is_date:
            held = "dates" if variable.is_date else listed(variable.labels, 3)
            raise InputError(
                f"The --{self.role} column {self.name!r} must hold numbers, and holds {held}."
            )
        self.refuse(np.isinf(values), "is infinite", "")
        return values

    def refuse(self, is_bad: np.ndarray, fault: str, remedy: str) -> None:
        if is_bad.any():
            first = int(is_bad.argmax())
            raise InputError(
                f"The --{self.role} column {self.name!r} {fault} in "
                f"{counted(int(is_bad.sum()), 'row')}, first in {self.locate(first)} "
                f"({self.variable.values[first]:g}). {remedy}".strip()
            )


def check_combination(has_event: bool, roles: set[str], task: str) -> None:
    if "entry" in roles and not has_event:
        raise InputError("--entry needs --event: the target is then the time of the row's exit.")
    if "exposure" in roles and has_event:
        raise InputError("--exposure makes the target a count, and --event a time; give only one.")
    if "exposure" in roles and task == "classification":
        raise InputError("--exposure makes the target a count, so it has no classes (--task).")


def sampling_weights(column: Declared) -> NDArray[np.float64]:
    weights = column.numbers()
    column.refuse(weights < 0, "is negative", "A weight is how many a row stands for: 0 or more.")
    if not weights.any():
        raise InputError(f"The --weights column {column.name!r} is 0 in every row.")
    return weights


def entry_times(column: Declared, exits: NDArray[np.float64]) -> NDArray[np.float64]:
    entry = column.numbers()
    column.refuse(
        entry >= exits,
        "is not before the target",
        "The target must be the time of exit, on the same clock as the entry. Remove rows that "
        "were never at risk.",
    )
    return entry


def counted_target(counts: Variable, name: str, column: Declared) -> Target:
    exposure, values = column.numbers(), counts.values
    column.refuse(exposure <= 0, "is 0 or less", "Remove the rows that had no exposure.")
    rule = f"With --exposure, the target {name!r} must be a count: a whole number, 0 or more."
    if counts.kind != "numeric" or counts.is_date:
        raise InputError(rule)
    if (is_bad := (values < 0) | (values % 1 != 0)).any():
        first = int(is_bad.argmax())
        raise InputError(f"{rule} It is {values[first]:g} in {column.locate(first)}.")
    target = Target.counted(values, exposure)
    if np.ptp(target.values) <= 1e-12 * target.values.max():
        raise InputError(f"Every row has the same rate of {name!r} per {column.name!r}.")
    return target
