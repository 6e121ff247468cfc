"""The Python interface."""

import warnings
from collections.abc import Sequence
from numbers import Integral, Real
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from rfbias.data.frames import to_dataset
from rfbias.errors import InputError
from rfbias.forest.columns import encode
from rfbias.forest.settings import Settings
from rfbias.measures.catalogue import ENCODINGS, MEASURES
from rfbias.measures.compute import compute
from rfbias.phrases import counted

if TYPE_CHECKING:
    from rfbias.analysis.audit.assembly import Audit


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
    replace: bool = True,
    sample_fraction: float | None = None,
    conditional_threshold: float = 0.05,
    task: str = "auto",
) -> pd.DataFrame:
    """Importances from a random forest with R randomForest's rules and defaults.

    Returns a row per column of X and a column per measure. The seed alone fixes the values.
    """
    names = list(dict.fromkeys([measures] if isinstance(measures, str) else measures))
    _require("measures", measures, bool(names), "at least one name")
    for name in names:
        _require("measures", name, name in list(MEASURES), f"names from {', '.join(MEASURES)}")
    _require("encoding", encoding, encoding in ENCODINGS, f"one of {', '.join(ENCODINGS)}")
    _require("replace", replace, isinstance(replace, bool | np.bool_), "True or False")
    share = 1 if sample_fraction is None else sample_fraction
    _require(
        "sample_fraction", share, isinstance(share, Real) and 0 < share <= 1, "above 0, up to 1"
    )
    settings = Settings(
        _whole("trees", trees),
        None if mtry is None else _whole("mtry", mtry),
        None if node_size is None else _whole("node_size", node_size),
        _whole("min_leaf", min_leaf),
        bool(replace),
        sample_fraction,
        conditional_threshold,
    )
    is_share = isinstance(conditional_threshold, Real) and 0 <= conditional_threshold <= 1
    _require("conditional_threshold", conditional_threshold, is_share, "0 to 1")
    dataset = to_dataset(X, y, task)
    if task == "auto" and not dataset.classes and len(pd.unique(dataset.target)) <= 5:
        warnings.warn(
            "y has five or fewer distinct values and is regressed on, as in R. If they are "
            'classes, pass task="classification"; task="regression" silences this.',
            stacklevel=2,
        )
    columns = encode(dataset, encoding)
    width = len(columns.info)
    _require("mtry", mtry, (mtry or 1) <= width, f"at most {width}, the number of columns")
    if not settings.leaves_rows_out(dataset.rows):
        for name in names:
            allowed = f"with replace=False, a share that leaves out-of-bag rows for {name}"
            _require("sample_fraction", share, not MEASURES[name].needs_out_of_bag, allowed)
    values = compute(
        dataset, columns, names, settings, _whole("seed", seed, 0), _whole("threads", threads)
    )
    if unmeasured := np.isnan(values.get("conditional", 0)).sum():
        warnings.warn(
            f"conditional is NaN for {counted(unmeasured, 'column')}: with the related columns "
            "held fixed, next to no row could move. Lower conditional_threshold or raise min_leaf.",
            stacklevel=2,
        )
    index = X.columns.to_flat_index() if isinstance(X, pd.DataFrame) else pd.Index(dataset.names)
    return pd.DataFrame(np.array(list(values.values())).T, index.rename("variable"), names)


def audit(
    X: Any, y: Any, seed: int = 0, threads: int = 1, *, groups: Any = None, **options: Any
) -> "Audit":
    """Which columns of X matter for y? The answer is in `.variables`, indexed by column.

    `groups` names each row's subject or site. `options` are those of `rfbias audit`, such as
    `refits=0` to skip the tests, or `together={"region": ["north", "south"]}`.
    """
    # Imported late, so that `importance` starts without them.
    from rfbias.analysis.audit.declared import with_exact_names
    from rfbias.analysis.audit.run import run_audit
    from rfbias.config.audit import parse_frame_options
    from rfbias.data.reading import table_from_frame

    reading, analysis = parse_frame_options({"seed": _whole("seed", seed, 0), **options})
    table = table_from_frame(X, y, reading, groups)
    return run_audit(table, with_exact_names(analysis, table), _whole("threads", threads))


def _whole(name: str, value: Any, least: int = 1) -> int:
    is_whole = isinstance(value, Integral) and not isinstance(value, bool)
    _require(name, value, is_whole and value >= least, f"a whole number, at least {least}")
    return int(value)


def _require(name: str, value: Any, is_fine: bool, allowed: str) -> None:
    if not is_fine:
        raise InputError(f"Bad argument {name}: {value!r}. Allowed: {allowed}.")
