"""Plain NumPy versions of the forest's rules, and the tables that they are tried on."""

from dataclasses import dataclass

import numpy as np

from rfbias.forest.columns import make_columns
from rfbias.forest.forest import Forest
from rfbias.forest.settings import ForestSettings
from rfbias.measures.catalogue import MEASURES
from rfbias.measures.compute import compute
from rfbias.storage.keys import load
from rfbias.tables.dataset import Dataset
from rfbias.tables.target import Target

ENCODINGS = ["integer", "factor", "onehot"]
TASKS = {"binary": 2, "three_class": 3, "regression": 0}
EVERY_COLUMN = 10**6
MIXED = [
    ("numeric", 10**6), ("numeric", 3), ("ordered", 6),
    ("categorical", 2), ("categorical", 4), ("categorical", 9),
]  # fmt: skip


def make_dataset(values, kinds, target, classes, groups=None):
    values = np.array(values, float)
    names = tuple(f"x{index}" for index in range(len(values)))
    kinds = (kinds,) * len(values) if isinstance(kinds, str) else tuple(kinds)
    return Dataset(names, kinds, values, Target.of(np.array(target, float), classes), groups)


def random_table(seed, rows, variables, classes, missing=0.0):
    """`variables` are (kind, levels). Each has some effect, and so has its being missing."""
    rng = np.random.default_rng(seed)
    values, signal = [], rng.normal(size=rows)
    for kind, levels in variables:
        codes = rng.integers(levels, size=rows)
        absent = rng.random(rows) < missing
        effect = np.sin(2.0 * codes) if kind == "categorical" else 2 * codes / levels - 1
        signal += np.where(absent, rng.normal(), effect)
        values.append(np.where(absent, np.nan, codes**2 / 8 if kind == "numeric" else codes))
    target = signal.argsort().argsort() * classes // rows if classes else signal
    return make_dataset(values, [kind for kind, _ in variables], target, classes)


def grow(dataset, encoding="factor", trees=2, seed=0, **settings):
    columns = make_columns(dataset, encoding)
    forest = Forest(dataset, len(columns.info), ForestSettings(trees=trees, **settings), seed)
    return forest.grow(columns, 0, trees, [])


def measure(dataset, encoding, names, seed=0, threads=1, **settings):
    functions = [load(MEASURES[name].function) for name in names]
    columns = make_columns(dataset, encoding)
    values = compute(functions, dataset, columns, ForestSettings(**settings), seed, threads)
    return dict(zip(names, values, strict=True))


def standard_errors_from_zero(runs):
    runs = np.asarray(runs)
    return runs.mean(axis=0) / runs.std(axis=0, ddof=1) * np.sqrt(len(runs))


@dataclass
class Node:
    """Only `read_tree` and `_rule` know how the forest stores a node."""

    index: int
    rows: np.ndarray
    """Every row that reaches the node by the rules above it, in-bag or not."""
    stored_rows: np.ndarray
    stored_weight: int
    stored_ones: int
    gain: float
    variable: int | None = None
    goes_left: np.ndarray | None = None
    """For every row of the table, whether it reaches this node or not."""
    children: tuple = ()


def read_tree(batch, tree):
    """The nodes of a tree, root first."""
    grown, shift = batch.grown, batch.forest.target.shift

    def start(index, rows):
        stored = grown.nodes[index]
        ones, weight = divmod(int(stored["total"]), 1 << shift)
        own = grown.rows[tree, stored["start"] : stored["stop"]]
        return Node(index, rows, own, weight, ones, float(stored["gain"]))

    nodes = [start(int(grown.roots[tree]), np.arange(batch.forest.dataset.rows))]
    for node in nodes:
        stored = grown.nodes[node.index]
        if child := int(stored["left"]):
            node.variable = int(stored["variable"])
            node.goes_left = _rule(stored, batch.columns.codes[node.variable], grown.tables)
            left = node.goes_left[node.rows]
            node.children = start(child, node.rows[left]), start(child + 1, node.rows[~left])
            nodes.extend(node.children)
    return nodes


def _rule(stored, codes, tables):
    codes = codes.astype(np.int64)
    if stored["table_size"]:
        slots = tables[stored["table_start"] :][: stored["table_size"]]
        blocks = np.zeros(codes.max() // 32 + 2, np.int64)
        blocks[slots >> 32] = slots
        return (blocks[codes // 32 + 1] >> codes % 32 & 1) == 1
    low, span = int(stored["low"]), int(stored["span"])
    return (low <= codes) & (codes <= low + span) & ((stored["mask"] >> codes % 64 & 1) == 1)


def read_trees(batch):
    """Each tree's row weights and nodes."""
    for tree, weights in enumerate(batch.grown.weights):
        yield weights.astype(np.int64), read_tree(batch, tree)


def splits(nodes):
    return [node for node in nodes if node.children]


def leaves_of(nodes, variable=None, source=None):
    """Each row's leaf, when row i takes its value of `variable` from row source[i]."""
    leaves = np.full(len(nodes[0].rows), nodes[0].index)
    for node in splits(nodes):
        here = leaves == node.index
        left = node.goes_left[source] if node.variable == variable else node.goes_left
        leaves[here] = np.where(left[here], *(child.index for child in node.children))
    return leaves


def target_columns(dataset):
    """Rows by outputs: class indicators, or the number to predict."""
    if dataset.target.classes:
        return np.eye(dataset.target.classes)[dataset.target.values.astype(int)]
    return dataset.target.values[:, None]


def impurity(outputs, weights):
    shifted = outputs - outputs[0]
    return weights @ ((shifted - weights @ shifted / weights.sum()) ** 2).sum(axis=1)


def partition_gain(outputs, weights, left):
    after = sum(impurity(outputs[side], weights[side]) for side in (left, ~left))
    return impurity(outputs, weights) - after


def best_gain(values, rule, outputs, weights, min_leaf=1, exhaustive_up_to=10):
    """The best gain of a "cut", "subset" or "indicator" split, or -inf if there is none.

    Larger subsets are cuts between the levels' means (Breiman et al. 1984), which is exact for two
    classes and for regression when `min_leaf` is 1.
    """
    distinct, level = np.unique(values, return_inverse=True)
    shifted = outputs - outputs[0]
    sums = np.zeros((len(distinct), 1 + outputs.shape[1]))
    np.add.at(sums, level, np.column_stack([weights, weights[:, None] * shifted]))
    if rule == "indicator":
        left = sums
    elif rule == "cut":
        left = sums.cumsum(axis=0)
        if np.isnan(distinct[-1]):
            left = np.vstack([left[:-1], left[:-1] + sums[-1]])
    elif len(sums) <= exhaustive_up_to:
        left = (np.arange(2 ** (len(sums) - 1))[:, None] >> np.arange(len(sums)) & 1) @ sums
    else:
        means = sums[:, 1] / sums[:, 0]
        order = means.argsort()
        left = sums[order].cumsum(axis=0)[:-1][np.diff(means[order]) > 0]
    total = sums.sum(axis=0)
    left = left[np.minimum(left[:, 0], total[0] - left[:, 0]) >= min_leaf]

    def score(part):
        return (part[..., 1:] ** 2).sum(axis=-1) / part[..., 0]

    return (score(left) + score(total - left) - score(total)).max(initial=-np.inf)


def error_rise(dataset, nodes, predictions, unseen, variable, donors):
    source = np.arange(dataset.rows)
    source[unseen] = donors

    def error(leaves):
        misses = predictions[leaves[unseen]] - dataset.target.values[unseen]
        return np.mean(misses != 0 if dataset.target.classes else misses**2)

    return error(leaves_of(nodes, variable, source)) - error(leaves_of(nodes))


def out_of_bag_rows(batch, tree):
    """In the order that donors refer to."""
    return batch.grown.rows[tree, np.count_nonzero(batch.grown.weights[tree]) :]
