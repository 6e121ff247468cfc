"""The Python interface."""

import warnings
from collections.abc import Sequence
from dataclasses import replace as replace_fields
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from pydantic import Field

from rfbias.forest.columns import make_columns
from rfbias.forest.settings import ForestSettings
from rfbias.measures.catalogue import MEASURES, MeasureName
from rfbias.measures.compute import compute
from rfbias.measures.needs import check_settings
from rfbias.measures.target_encoding import encoded
from rfbias.phrases import counted
from rfbias.storage.keys import load
from rfbias.tables.containers import split_survival
from rfbias.tables.dataset import Encoding
from rfbias.tables.events import censored_from_arrays
from rfbias.tables.frames import to_dataset
from rfbias.tables.options import Task
from rfbias.validation import validate

if TYPE_CHECKING:
    from rfbias.audits.result import Audit


class _ImportanceArguments(ForestSettings):
    measures: list[MeasureName] = Field(min_length=1)
    encoding: Encoding
    seed: int = Field(ge=0)
    threads: int = Field(ge=1)
    task: Task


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
) -> pd.DataFrame:
    """Importances from a random forest with R randomForest's rules and defaults.

    Returns a row per column of X and a column per measure. The seed alone fixes the values.
    With `event`, y is a time that may be censored, and the forest regresses on log-rank scores.
    """
    arguments = {name: value for name, value in locals().items() if name not in ("X", "y", "event")}
    arguments["measures"] = list(
        dict.fromkeys([measures] if isinstance(measures, str) else measures)
    )
    given = validate(_ImportanceArguments, arguments, noun="argument")
    y, event = split_survival(y, event)
    dataset = to_dataset(X, y, task if event is None else "regression")
    if event is not None:
        dataset = replace_fields(dataset, target=censored_from_arrays(X, y, event))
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
    values = np.array(compute(functions, dataset, columns, given, given.seed, given.threads))
    if unmeasured := np.isnan(values).sum():
        warnings.warn(
            f"conditional is NaN for {counted(unmeasured, 'column')}: with the related columns "
            "held fixed, next to no row could move. Lower conditional_threshold or raise min_leaf.",
            stacklevel=2,
        )
    index = X.columns.to_flat_index() if isinstance(X, pd.DataFrame) else pd.Index(dataset.names)
    return pd.DataFrame(values.T, index.rename("variable"), given.measures)


def audit(
    X: Any, y: Any, seed: int = 0, threads: int = 1, *, groups: Any = None, **options: Any
) -> "Audit":
    """Which columns of X matter for y? The answer is in `.variables`, indexed by column.

    `groups` names each row's subject or site. `event` and `time` take a column's name, or a value
    for each row. `options` are those of `rfbias audit`, such as
    `refits=0` to skip the tests, or `together={"region": ["north", "south"]}`.
    """
    # Imported late, so that `importance` starts without them.
    from rfbias.audits.config import parse_arguments
    from rfbias.audits.inquiry import Inquiry
    from rfbias.audits.outline import exact_sets
    from rfbias.audits.result import conclude
    from rfbias.audits.run import run_stages
    from rfbias.tables.reading import table_from_frame

    y, options["event"] = split_survival(y, options.get("event"))
    options = {name: value for name, value in options.items() if value is not None}
    per_row = {key: options.pop(key) for key in ("event", "time") if np.ndim(options.get(key, ""))}
    given = parse_arguments({"seed": seed, "threads": threads, **options})
    table = table_from_frame(X, y, given.reading, groups, **per_row)
    analysis = given.analysis.model_copy(update={"together": exact_sets(given.together, table)})
    inquiry = Inquiry.of(table.dataset, given.seed, given.threads)
    return conclude(table, inquiry, run_stages(inquiry, analysis), analysis)
