"""The Python interface."""

import warnings
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any, Literal, Never

import numpy as np
import pandas as pd
from pydantic import Field

from rfbias.errors import InputError
from rfbias.forest.columns import make_columns
from rfbias.forest.settings import ForestSettings
from rfbias.measures.catalogue import MEASURES, MeasureName
from rfbias.measures.compute import compute
from rfbias.measures.needs import check_settings
from rfbias.measures.per_class import by_class
from rfbias.measures.target_encoding import encoded
from rfbias.phrases import counted
from rfbias.spelling import errors_in_python
from rfbias.storage.keys import load
from rfbias.tables.arrays import with_design
from rfbias.tables.dataset import Encoding
from rfbias.tables.events import split_survival
from rfbias.tables.frames import class_labels
from rfbias.tables.options import Task
from rfbias.validation import validate

# `importance` starts without these.
lazy from rfbias.audits.in_memory import examine
lazy from rfbias.audits.result import Audit, conclude

Names = str | Sequence[str]


class _ImportanceArguments(ForestSettings):
    measures: list[MeasureName] = Field(min_length=1)
    encoding: Encoding
    seed: int = Field(ge=0)
    threads: int = Field(ge=1)
    task: Task
    per_class: bool


def importance(
    X: Any,
    y: Any,
    measures: str | Sequence[str] = ("gini", "permutation"),
    encoding: str = "factor",
    trees: int = 500,
    seed: int = 0,
    threads: int = 1,
    *,
    mtry: int | None = None,
    node_size: int | None = None,
    min_leaf: int = 1,
    max_depth: int | None = None,
    replace: bool = True,
    sample_fraction: float | None = None,
    conditional_threshold: float = 0.05,
    task: str = "auto",
    event: Any = None,
    groups: Any = None,
    weights: Any = None,
    exposure: Any = None,
    entry: Any = None,
    per_class: bool = False,
) -> pd.DataFrame:
    """Importances from a random forest with R randomForest's rules and defaults.

    Returns a row per column of X and a column per measure. The seed alone fixes the values.
    With `event`, y is a time that may be censored, and the forest regresses on log-rank scores.
    `groups` names each row's subject or site, and trees draw them whole. `per_class` adds columns
    such as `permutation[yes]`. X may be a data frame, an array or a sparse matrix.
    `weights`, `exposure` and `entry` hold a value for each row, and mean what they do in `audit`.
    """
    arguments = {
        name: value for name, value in locals().items() if name in _ImportanceArguments.model_fields
    }
    arguments["measures"] = list(
        dict.fromkeys([measures] if isinstance(measures, str) else measures)
    )
    given = validate(_ImportanceArguments, arguments, noun="argument")
    y, event = split_survival(y, event)
    with errors_in_python():
        design = {"weights": weights, "exposure": exposure, "entry": entry}
        dataset = with_design(X, y, task, groups, event, design)
    target = dataset.target
    if task == "auto" and target.kind == "numbers" and len(pd.unique(target.values)) <= 5:
        warnings.warn(
            "y has five or fewer distinct values and is regressed on, as in R. If they are "
            'classes, pass task="classification"; task="regression" silences this.',
            stacklevel=2,
        )
    dataset = encoded(dataset, encoding, given.seed)
    columns = make_columns(dataset, encoding)
    methods = {name: MEASURES[name] for name in given.measures}
    check_settings(given, methods, dataset.rows, len(columns.info), "argument")
    functions = [load(method.function) for method in methods.values()]
    labels: list[str] = list(given.measures)
    if given.per_class:
        permuted = [name for name in labels if name in ("permutation", "permutation_scaled")]
        if not (permuted and target.has_classes):
            raise InputError("per_class needs classes, and permutation or permutation_scaled.")
        functions += [by_class(load(methods[name].function)) for name in permuted]
        labels += [f"{name}[{label}]" for name in permuted for label in class_labels(y, task)]
    values = np.vstack(compute(functions, dataset, columns, given, given.seed, given.threads))
    if unmeasured := np.isnan(values).sum():
        warnings.warn(
            f"conditional is NaN for {counted(unmeasured, 'column')}: with the related columns "
            "held fixed, next to no row could move. Lower conditional_threshold or raise min_leaf.",
            stacklevel=2,
        )
    index = X.columns.to_flat_index() if isinstance(X, pd.DataFrame) else pd.Index(dataset.names)
    return pd.DataFrame(values.T, index.rename("variable"), _as_index(*labels).copy(), copy=False)


@lru_cache
def _as_index(*labels: str) -> pd.Index:
    """Making one takes a tenth as long as a small forest."""
    return pd.Index(labels)


def audit(
    X: Any,
    y: Any,
    seed: int = 0,
    threads: int = 1,
    *,
    groups: Any = None,
    event: Any = None,
    time: Any = None,
    coords: Any = None,
    weights: Any = None,
    exposure: Any = None,
    entry: Any = None,
    independent: bool = False,
    adjust: Names = (),
    together: Mapping[str, Names] | None = None,
    model: Any = None,
    fdr: float = 0.05,
    trees: int | None = None,
    test: Literal["audit", "refit", "quick", "pimp"] = "audit",
    refits: int | None = None,
    task: Task = "auto",
    target: str = "",
    group: Names = (),
    drop: Names = (),
    categorical: Names = (),
    numeric: Names = (),
    ordered: Mapping[str, Names] | None = None,
    missing: Names = (),
    not_missing: Names = (),
    spellings: Literal["auto", "merge", "keep"] = "auto",
    decimal: Literal["auto", "point", "comma"] = "auto",
    date_order: Literal["auto", "dmy", "mdy", "ymd"] = "auto",
    **unknown: Never,
) -> Audit:
    """Which columns of X add to what the others say about y, and which are only related to it?

    The result shows itself in a notebook, and has `variables`, `plot`, `methods` and `save`.

    groups, event, time: each row's subject or site; whether the time y ended in the event; its
        place in a series. `event` and `time` may also name a column of X, as `group` does.
        Several columns in `groups` or `group` name a unit together.
    coords: the rows' places, as two columns of X by name, or as a frame or array of two columns.
    weights, exposure, entry: sampling weights; the time or number at risk over which y is a
        count; with `event`, the time from which a row is at risk. Each is values, or a name.
    independent: do not look for dependent rows.
    adjust: columns to hold fixed in both questions.
    together: named sets of columns to judge as one, as {"region": ["north", "south"]}.
    model: a scikit-learn-style estimator or pipeline. Clones of it are fitted, and its importance
        is judged in place of Gini's.
    fdr: the false discovery rate to allow.
    trees, test, refits: the forests' size, the test of being related, and 0 to skip the tests.
    task, target: how to take y, and a name for it if it has none.

    The rest say how to read columns, as the options of `rfbias audit` do.
    """
    options = dict(locals()) | unknown

    for name in ("X", "y", "groups", "model", "unknown"):
        del options[name]
    if model is not None and event is not None:
        raise InputError("With model=, give censored times as the structured y that it takes.")
    with errors_in_python():
        findings = examine(X, y, groups, options)
    judged = None
    if model is not None:
        from rfbias.audits.own_model import judge_model

        judged = judge_model(
            model, X, y, findings.table, findings.reading.drop, findings.options.seed
        )
    return conclude(*findings, judged, is_from_python=True)
