"""Variables that are tested as a batch get the answers that they would get one by one."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from rfbias.inference.residual import batches, projection
from rfbias.inference.residual.answers import ask
from rfbias.inference.residual.matrices import indicators
from rfbias.inference.residual.projection import Projection
from rfbias.tables.arrays import with_design
from rfbias.tables.ranks import dense, mid_ranks

ROWS = 120


def table(case):
    """Related numbers, counts, factors, gaps and a near copy."""
    rng = np.random.default_rng(1)
    causes = rng.normal(size=(ROWS, 4))[:, rng.integers(4, size=36)]
    X = pd.DataFrame(rng.normal(size=(ROWS, 36)) + causes * (np.arange(36) % 3)).add_prefix("x")
    X[X.columns[22:28]] = rng.poisson(np.exp(X.iloc[:, 22:28] / 2 - 1))
    X[X.columns[28:32]] = X.iloc[:, 28:32].apply(pd.qcut, q=3, labels=list("abc")).astype(str)
    X["x32"] = X["x33"] + rng.normal(size=ROWS) / 1000
    X.loc[rng.random(ROWS) < 0.1, ["x34", "x35"]] = np.nan
    y, groups = X["x0"] + X["x3"] * X["x6"] + rng.normal(size=ROWS), np.arange(ROWS) // 4
    of_group = rng.normal(size=ROWS)[groups]
    y, groups, event, design = {
        "numbers": (y, None, None, {}),
        "grades": (pd.qcut(y, 3), None, None, {}),
        "weights": (y > 0, None, None, {"weights": rng.lognormal(size=ROWS)}),
        "times": (np.exp(y / 2), None, rng.random(ROWS) < 0.7, {}),
        "groups": (y + of_group, groups, None, {}),
        "a target for each group": (of_group > 0, groups, None, {}),
        "few groups": (y + of_group, groups // 5, None, {}),
    }[case]
    return with_design(X, y, "auto", groups, event, design)


@pytest.mark.parametrize(
    "case",
    ["numbers"]
    + [
        pytest.param(case, marks=pytest.mark.slow)
        for case in (
            "grades",
            "weights",
            "times",
            "groups",
            "a target for each group",
            "few groups",
        )
    ],
)
def test_a_batch_gives_each_its_own_answer(case, monkeypatch):
    sizes, together = [], batches.together
    monkeypatch.setattr(
        "rfbias.inference.residual.ways.together", lambda x: sizes.append(len(x)) or together(x)
    )
    found = ask(table(case), [])
    assert max(sizes) > 5
    monkeypatch.setattr(batches, "ROWS_IN_BATCH", 0)
    for variable, alone in ask(table(case), []).items():
        (numbers, others), (expected, theirs) = (
            (
                [each.related_p, each.effective_rows, each.addition.p_value, *each.addition.share],
                [each.addition.stand_ins, each.addition.partner, each.team],
            )
            for each in (found[variable], alone)
        )
        assert numbers == pytest.approx(expected, rel=1e-5, abs=1e-7)
        assert others == theirs


def test_a_batch_that_differs_in_its_columns_is_divided():
    flags, sizes = np.random.default_rng(0).random((30, 2)) < 0.5, []

    def kept(batch):
        agreed = batches.agreed(np.array(batch))
        sizes.append(len(batch))
        return [agreed.tolist()] * len(batch)

    found = dict(batches.in_batches(kept, flags, len, rows=1, threads=1))
    assert found == dict(enumerate(flags.tolist()))
    assert len(sizes) == 4


def test_ranks_of_many_columns_at_once_are_scipys():
    values = np.random.default_rng(0).integers(9, size=(3, 4, 25)) / 2
    assert (dense(values) + 1 == stats.rankdata(values, "dense", axis=-1)).all()
    assert mid_ranks(dense(values)) == pytest.approx((stats.rankdata(values, axis=-1) - 0.5) / 25)


@pytest.mark.parametrize("most_solved", [0, 250])
def test_factors_are_taken_out_alike_by_solving_and_by_iteration(most_solved, monkeypatch):
    monkeypatch.setattr(projection, "_MOST_SOLVED_LEVELS", most_solved)
    rng = np.random.default_rng(0)
    fine, crossed = rng.permutation(300) % 40, rng.permutation(300) % 15
    factors, values = list(map(indicators, (fine, fine // 2, crossed))), rng.normal(size=(300, 3))
    design = np.hstack([each.toarray() for each in factors])
    expected = values - design @ np.linalg.lstsq(design, values)[0]
    found = Projection.of(300).extended(*factors).residuals(values)
    assert found == pytest.approx(expected, abs=1e-5)
