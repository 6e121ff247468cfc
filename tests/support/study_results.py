"""Results tables for testing the analysis and the report without growing a forest."""

import numpy as np
import pandas as pd

from rfbias.inference.catalogue import TESTS
from rfbias.studies.designs.catalogue import simulate


def cell_rows(
    values,
    levels,
    relevant=False,
    *,
    continuous=False,
    names=None,
    borrows=False,
    yardstick=10.0,
    asks_adding=False,
    failed=False,
    **labels,
):
    """One cell's rows from a seeds x variables matrix."""
    values = np.asarray(values, dtype=float)
    seeds, variables = values.shape
    labels = {"setting": "", "encoding": "factor", "importance": "gini"} | labels
    is_test = labels["importance"] in TESTS
    matrices = {
        "seed": np.arange(seeds)[:, None],
        "variable": names or [f"X{i}" for i in range(variables)],
        "kind": np.where(continuous, "numeric", "categorical"),
        "levels": levels,
        "relevant": relevant,
        "columns": np.where(continuous, 1, levels) if labels["encoding"] == "onehot" else 1,
        "value": values,
        "borrows": borrows,
        "yardstick": yardstick,
        **dict.fromkeys(["truth", "low", "high"], np.nan),
        "p_value": values if is_test else np.nan,
        "estimate": np.nan if is_test else values,
        "is_test": is_test,
        "is_null": ~np.asarray(relevant) & (asks_adding | ~np.asarray(borrows)),
        "failure": np.where(np.isnan(values).all(axis=1, keepdims=True), "It gave no values.", ""),
        **{
            name: labels.pop(name)
            for name in ("truth", "estimate", "low", "high")
            if name in labels
        },
    }
    columns = {name: np.broadcast_to(m, values.shape).ravel() for name, m in matrices.items()}
    text = ["setting", "encoding", "importance", "variable", "kind"]
    return pd.DataFrame(labels | columns).astype(dict.fromkeys(text, "category"))


def invented_results(study, biased=("gini", "frequency")):
    """Random values in which the `biased` measures rise with the levels and the rest do not."""
    rng = np.random.default_rng(0)
    cells = []
    for cell in study.cells:
        data = simulate(cell.design, 0)
        values = rng.normal(size=(study.seeds, len(data.levels))) + 2.0 * data.relevant
        if cell.importance in biased:
            values += 4 * np.log2(data.levels)
        if cell.importance in TESTS:
            values = rng.random(values.shape) ** np.where(data.relevant, 8, 1)
        rows = cell_rows(
            values,
            data.levels,
            data.relevant,
            continuous=np.array(data.dataset.kinds) == "numeric",
            names=list(data.dataset.names),
            borrows=data.borrows,
            setting=cell.setting,
            encoding=cell.encoding,
            importance=cell.importance,
            **cell.axes,
        )
        cells.append(rows)
    return pd.concat(cells, ignore_index=True)
