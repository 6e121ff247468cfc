"""The target as observed: in the cells of two columns, and over time in the parts of one."""

import numpy as np
import pandas as pd

from rfbias.audits.effects import outcomes
from rfbias.audits.parts import parts_of
from rfbias.tables.table import Table

PARTS, MOST_STEPS = 4, 200


def _parts(table: Table, name: str) -> tuple[np.ndarray, list[str]]:
    column, values = next(each for each in table.used() if each[0].name == name)
    return parts_of(column, values, PARTS)


def pair_means(table: Table, first: str, second: str) -> pd.DataFrame:
    """The first outcome's mean in each cell."""
    (rows, down), (columns, across) = (_parts(table, name) for name in (first, second))
    (outcome, y), weights = next(iter(outcomes(table).items())), table.dataset.target.case_weights
    summands = {"rows": 1, "weight": weights, "sum": weights * y}
    cells = pd.DataFrame(summands).groupby([rows, columns]).sum()
    cells["mean"] = cells.pop("sum") / cells.pop("weight")
    cells = cells.reindex(pd.MultiIndex.from_product([range(len(down)), range(len(across))]))
    found = {"variable": first, "outcome": outcome, "value": np.repeat(down, len(across))}
    found |= {"partner": second, "partner_value": across * len(down)}
    return cells.fillna({"rows": 0}).reset_index(drop=True).assign(**found)


def survival_curves(table: Table, name: str) -> pd.DataFrame:
    """Kaplan and Meier's, for each quarter of a number or each of the commonest levels."""
    part, labels = _parts(table, name)
    curves = []
    for code, label in enumerate(labels):
        target = table.dataset.target.take(part == code)
        assert target.times is not None
        times, survival = (
            np.unique(target.times[0]),
            target.risk_sets().survival(target.case_weights),
        )
        kept = np.unique(np.linspace(0, len(times) - 1, MOST_STEPS).round().astype(int))
        found = {"variable": name, "value": label, "rows": len(target.values)}
        curves.append(pd.DataFrame(found | {"time": times[kept], "survival": survival[kept]}))
    return pd.concat(curves, ignore_index=True)
