"""X, y and arrays of the design, as a data set."""

from dataclasses import replace
from typing import Any

import numpy as np

from rfbias.tables.dataset import Dataset
from rfbias.tables.events import censored_from_arrays
from rfbias.tables.frames import Variable, to_dataset
from rfbias.tables.study_design import Declared, check_combination, counted_target, sampling_weights


def with_design(
    X: Any, y: Any, task: str, groups: Any, event: Any, arrays: dict[str, Any]
) -> Dataset:
    arrays = {role: values for role, values in arrays.items() if values is not None}
    check_combination(event is not None, set(arrays), task)
    is_plain = event is None and "exposure" not in arrays
    dataset = to_dataset(X, y, task if is_plain else "regression", groups)
    design = {
        role: Declared.from_array(role, values, dataset.rows, X=X, y=y)
        for role, values in arrays.items()
    }
    target = dataset.target
    if event is not None:
        target = censored_from_arrays(X, y, event, design.get("entry"))
    elif "exposure" in design:
        target = counted_target(Variable("numeric", target.values), "y", design["exposure"])
    dataset = replace(dataset, target=target)
    if "weights" not in design:
        return dataset
    weights = sampling_weights(design["weights"])
    dataset = dataset.take(np.flatnonzero(weights))
    return replace(dataset, target=dataset.target.weighted(weights[weights > 0]))
