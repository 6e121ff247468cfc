"""Target encodings, and the limit on depth."""

from dataclasses import replace

import numpy as np
import pytest
from sklearn.preprocessing import TargetEncoder

from oracles import grow, make_dataset, read_trees
from rfbias.measures.target_encoding import encoded
from rfbias.tables.target import Target


@pytest.fixture(params=[0, 2])
def table(request):
    rng = np.random.default_rng(0)
    codes = np.where(rng.random(300) < 0.1, np.nan, rng.geometric(0.1, 300))
    y = rng.integers(2, size=300) if request.param else rng.normal(size=300)
    return make_dataset([codes, rng.normal(size=300)], ["categorical", "numeric"], y, request.param)


def test_target_encoding_is_scikit_learns(table):
    factor, y = table.values[:1].T, table.target.values
    expected = TargetEncoder(target_type="continuous").fit(factor, y).transform(factor)
    assert encoded(table, "target", 0).values == pytest.approx(
        np.vstack([expected.T, table.values[1]])
    )


def test_cross_fitting_keeps_a_rows_own_target_out_of_its_value(table):
    y = table.target.values.copy()
    y[0] = 1 - y[0]
    other = replace(table, target=Target.of(y, table.target.classes))
    before, after = (encoded(each, "target_crossfit", 0).values[0] for each in (table, other))
    assert before[0] == after[0] and (before != after).mean() > 0.5
    assert encoded(table, "target", 0).values[0, 0] != encoded(other, "target", 0).values[0, 0]


@pytest.mark.parametrize("most", [1, 2, 4])
def test_no_leaf_lies_deeper_than_max_depth(table, most):
    def depth(node):
        return max((1 + depth(child) for child in node.children), default=0)

    batch = grow(table, trees=5, max_depth=most)
    assert [depth(nodes[0]) for _, nodes in read_trees(batch)] == [most] * 5
