"""The door for a function that takes a data frame: a user's, or one that calls another library."""

import sysconfig
import traceback
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from rfbias.errors import InputError
from rfbias.forest.columns import Columns
from rfbias.storage.keys import PACKAGE, load
from rfbias.storage.user_code import fingerprint
from rfbias.storage.watching import Watch
from rfbias.tables.dataset import Dataset


@dataclass(frozen=True, eq=False)
class Outside:
    function: Callable[..., Any]
    encoding: str
    settings: dict[str, Any]
    watch: Watch

    def __call__(
        self, dataset: Dataset, _: Columns, __: object, seed: int, threads: int
    ) -> np.ndarray:
        X, variable = as_frame(dataset, self.encoding)
        names, target = X.columns, dataset.target
        y = pd.Series(target.labels if target.has_classes else target.values, name="y", copy=True)
        try:
            with self.watch.on():
                returned = self.function(X, y, seed=seed, threads=threads, **self.settings)
        except MemoryError:
            raise
        except (Exception, SystemExit) as error:
            raise InputError(f"raised {described(error)}") from error
        return np.bincount(variable, _one_per_column(returned, names), len(dataset.names))


def open_door(
    reference: str,
    encoding: str,
    watch: Watch,
    settings: dict[str, Any],
    source: str,
    files: list[str],
) -> Outside:
    """`source` is the fingerprint that a user's code had when the run was planned."""
    if source and fingerprint(reference, files)[0] != source:
        raise InputError(f"{reference} was edited or upgraded during this run. Run it again.")
    try:
        with watch.on():
            return Outside(load(reference), encoding, settings, watch)
    except (Exception, SystemExit) as error:
        raise InputError(f"Loading the method {reference} raised {described(error)}") from error


def as_frame(dataset: Dataset, encoding: str) -> tuple[pd.DataFrame, np.ndarray]:
    """With the variable that each column belongs to."""
    parts = []
    for name, kind, values in zip(dataset.names, dataset.kinds, dataset.values, strict=True):
        column = pd.Series(values, name=name, copy=True)
        if kind == "categorical" and encoding != "integer":
            # Levels are words, so that code which would take them as numbers fails.
            column = column.astype("category").cat.rename_categories("level_{:.0f}".format)
        if kind == "categorical" and encoding == "onehot":
            gaps = bool(column.hasnans)
            parts.append(pd.get_dummies(column, prefix=name, dummy_na=gaps, dtype=float))
        else:
            parts.append(column.to_frame())
    widths = [part.shape[1] for part in parts]
    return pd.concat(parts, axis=1), np.arange(len(parts)).repeat(widths)


def described(error: BaseException) -> str:
    """With the first line outside rfbias that it passed through."""
    frames = traceback.extract_tb(error.__traceback__)
    ours = (str(PACKAGE), "<", sysconfig.get_path("stdlib") + "/importlib")
    own = [frame for frame in frames if not frame.filename.startswith(ours)][:1]
    places = "".join(f" ({frame.filename}, line {frame.lineno})" for frame in own)
    return f"{type(error).__name__}{places}: {str(error).strip()[:1000]}"


def _one_per_column(returned: Any, names: pd.Index) -> np.ndarray:
    if isinstance(returned, pd.Series) and not returned.index.equals(pd.RangeIndex(len(names))):
        if sorted(map(str, returned.index)) != sorted(names):
            raise InputError("returned a Series whose index is not the columns of X")
        returned = returned[names]  # it may be sorted by importance
    wanted = f"one number for each of the {len(names):,} columns of X"
    try:
        values = np.asarray(returned, dtype=np.float64)
    except TypeError, ValueError:
        raise InputError(f"returned a {type(returned).__name__}, not {wanted}") from None
    if values.shape != (len(names),):
        given = "None" if returned is None else f"shape {values.shape}"
        raise InputError(f"returned {given}, not {wanted}")
    return np.where(np.isfinite(values), values, np.nan)
