"""`rfbias.importance` as users call it."""

import numpy as np
import pandas as pd
import pytest

import rfbias
from rfbias.measures.catalogue import MEASURES
from rfbias.tables.dataset import ENCODINGS


@pytest.fixture(scope="module")
def table():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"noise": rng.choice(list("abcdef"), 200), 7: rng.normal(size=200)})
    return X, 3 * X[7] + rng.normal(size=200)


@pytest.mark.slow
@pytest.mark.parametrize("encoding", ENCODINGS)
@pytest.mark.parametrize("classify", [True, False])
def test_every_measure_has_a_column_and_finds_the_signal(table, encoding, classify):
    X, y = table
    names = [name for name in MEASURES if name != "frequency"]
    found = rfbias.importance(X, y > 0 if classify else y, list(MEASURES), encoding, trees=30)
    assert found.index.tolist() == ["noise", 7] and found.columns.tolist() == list(MEASURES)
    assert (found[names].idxmax() == 7).all()


def test_full_trees_share_out_the_whole_sum_of_squares(table):
    X, y = table
    whole = {"replace": False, "sample_fraction": 1, "node_size": 1, "mtry": 2}
    found = rfbias.importance(X, y, "gini", trees=3, **whole)
    assert found["gini"].sum() == pytest.approx(((y - y.mean()) ** 2).sum())


def test_the_seed_alone_fixes_the_values(table):
    first, again, other = (
        rfbias.importance(*table, seed=s, threads=t) for s, t in [(1, 1), (1, 3), (2, 1)]
    )
    assert first.equals(again) and not first.equals(other)


@pytest.mark.parametrize(
    "bad",
    [
        {"measures": ["gain"]},
        {"measures": []},
        {"encoding": "dummy"},
        {"trees": 0},
        {"trees": True},
        {"task": "survival"},
        {"trees": 2.5},
        {"seed": -1},
        {"threads": 0},
        {"mtry": 3},
        {"sample_fraction": 2},
        {"sample_fraction": 1, "replace": False},
    ],
)
def test_a_bad_argument_is_named(table, bad):
    with pytest.raises(rfbias.InputError, match=f"Bad argument {next(iter(bad))}: .* Allowed"):
        rfbias.importance(*table, **bad)


def test_few_whole_numbers_are_regressed_on_with_rs_warning(table):
    X, y = table
    grades = y.rank().astype(int) % 3
    with pytest.warns(UserWarning, match="five or fewer"):
        found = rfbias.importance(X, grades, trees=5)
    assert found.equals(rfbias.importance(X, grades, trees=5, task="regression"))
