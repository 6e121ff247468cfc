"""The audit's score: out-of-bag evidence for a variable, in units of what noise like it shows."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from statistics import NormalDist

import numpy as np

from rfbias.forest.columns import Columns, unordered_variables
from rfbias.forest.forest import Forest
from rfbias.forest.settings import ForestSettings
from rfbias.measures.out_of_bag import confirmed_gains
from rfbias.measures.shuffling import Shuffler
from rfbias.streams import stream
from rfbias.tables.dataset import Dataset
from rfbias.tables.ranks import mid_ranks
from rfbias.threads import in_order

NULL_FORESTS, FEWEST_NULL_FORESTS, ENOUGH_NULL_VALUES = 16, 4, 400
"""Like variables pool their noise. Where each pool is large, fewer forests give enough."""
NULL_TREE_SHARE = 0.125
SMOOTH_TREES_PER_TREE = 2
"""They cost a fraction of a deep tree, and each sees few rows."""
TREES_PER_VARIABLE = 4
MOST_CANDIDATES = 12
"""The trees grow with the columns already, so the work at a node must not."""
BEYOND_NOISE = 10
CHI_SQUARE_KNEE = 1.35
"""A standardised chi-square u on one degree has the tail of a normal at sqrt(1.35 u)."""
TAIL_VALUES = 10
SAMPLE = 0.25
FEWEST_DRAWN_UNITS = 30
MOST_DRAWN_ROWS = 20_000


@dataclass(frozen=True)
class Evidence:
    """Confirmed gains on the real target, and on shuffled ones (forests by variables)."""

    observed: np.ndarray
    null: np.ndarray
    likeness: np.ndarray
    """Variables with the same number here have the same noise."""

    @cached_property
    def noise_spread(self) -> np.ndarray:
        squares = np.bincount(self.likeness, (self.null**2).mean(axis=0))
        return np.sqrt(squares / np.bincount(self.likeness))[self.likeness]

    def scores(self) -> np.ndarray:
        return self._as_score(self.observed, self.noise_spread)

    def joint_score(self, members: np.ndarray) -> float:
        """Overlapping variables share their evidence, and so does their noise."""
        own = np.sqrt((self.null[:, members].sum(axis=1) ** 2).mean())
        spread = max(own, self.noise_spread[members].min())
        return float(self._as_score(self.observed[members].sum(), spread))

    def _as_score(self, evidence: np.ndarray, spread: np.ndarray | float) -> np.ndarray:
        # Own noise is the yardstick only until noise is ruled out. Otherwise a binary variable,
        # whose noise is small, would outrank a stronger continuous one.
        beyond = np.maximum(evidence - BEYOND_NOISE * spread, 0)
        spreads = _ratio(evidence - beyond, spread) + _ratio(beyond, self._usual_spread)
        # Evidence is a square, so past a knee its root is what has a normal tail.
        return np.sign(spreads) * np.minimum(abs(spreads), np.sqrt(self._knee * abs(spreads)))

    @cached_property
    def _usual_spread(self) -> float:
        """Any one scale gives the same ranks. A noisy factor's would flatten the scores."""
        spreads = self.noise_spread[self.noise_spread > 0]
        return float(np.median(spreads)) if len(spreads) else 0

    @cached_property
    def _knee(self) -> float:
        """Lower where noise has a longer tail: in a wide table, the luckiest column wins often."""
        noise = np.sort(_ratio(self.null, self.noise_spread), axis=None)
        tail = min(TAIL_VALUES, len(self.observed))
        normal = NormalDist().inv_cdf(tail / len(noise))
        return normal**2 / max(noise[-tail], normal**2 / CHI_SQUARE_KNEE)


def smooth_forest(dataset: Dataset, columns: int, trees: int, sample: float) -> ForestSettings:
    """Small samples, few candidates and large nodes: little greed, and most rows out of bag.

    A leaf may be small, or a rare exposure could never be split off.
    """
    units = dataset.rows if dataset.groups is None else int(dataset.groups.max()) + 1
    fraction = min(
        max(sample, FEWEST_DRAWN_UNITS / units), 0.5, max(MOST_DRAWN_ROWS / dataset.rows, 2 / units)
    )
    return ForestSettings(
        trees=trees,
        mtry=min(max(round(columns**0.5 / 2), 1), MOST_CANDIDATES),
        node_size=max(int(min(dataset.rows**0.5 / (2 * sample), fraction * dataset.rows / 2)), 1),
        replace=False,
        sample_fraction=fraction,
    )


def _evidence_of(forest: Forest, columns: Columns, threads: int = 1) -> np.ndarray:
    return forest.sum_of(columns, confirmed_gains, threads) / forest.trees


def weigh_evidence(
    dataset: Dataset, columns: Columns, trees: int, seed: int, threads: int
) -> Evidence:
    width = len(columns.info)
    trees = SMOOTH_TREES_PER_TREE * max(trees, TREES_PER_VARIABLE * len(columns.codes))
    settings = smooth_forest(dataset, width, trees, SAMPLE)
    smaller = settings.model_copy(update={"trees": math.ceil(NULL_TREE_SHARE * trees)})
    shuffle = Shuffler(dataset.rows, dataset.groups).scheme_for(dataset.target.values[None])

    def null_evidence(index: int) -> np.ndarray:
        rng = stream(seed, "null score", index)
        shuffled = replace(dataset, target=dataset.target.take(shuffle(rng, 1)[0]))
        return _evidence_of(Forest(shuffled, width, smaller, int(rng.integers(2**63))), columns)

    likeness = _likeness(dataset, columns)
    enough = math.ceil(ENOUGH_NULL_VALUES / np.bincount(likeness).min())
    forests = min(max(enough, FEWEST_NULL_FORESTS), NULL_FORESTS)
    return Evidence(
        _evidence_of(Forest(dataset, width, settings, seed), columns, threads),
        np.array(list(in_order(null_evidence, range(forests), threads))),
        likeness,
    )


def score(
    dataset: Dataset, columns: Columns, settings: ForestSettings, seed: int, threads: int
) -> np.ndarray:
    return weigh_evidence(dataset, columns, settings.trees, seed, threads).scores()


def _likeness(dataset: Dataset, columns: Columns) -> np.ndarray:
    """Class variables by kind, effective number of levels, and how far groups decide them."""
    classes: dict[tuple[object, ...], int] = {}
    likeness = []
    for codes, unordered in zip(columns.codes, unordered_variables(columns), strict=True):
        shares = np.bincount(codes) / len(codes)
        extra_levels = math.expm1(-(shares @ np.log(shares)))
        traits = (unordered, round(2 * math.log2(extra_levels + 1e-9)), _clustering(codes, dataset))
        likeness.append(classes.setdefault(traits, len(classes)))
    return np.array(likeness)


def _clustering(codes: np.ndarray, dataset: Dataset) -> int:
    """The share of a variable's variance that lies between groups, in quarters."""
    if dataset.groups is None:
        return 0
    centred = mid_ranks(codes) - 0.5
    between = (np.bincount(dataset.groups, centred) ** 2 / np.bincount(dataset.groups)).sum()
    return round(4 * float(_ratio(between, centred @ centred)))


def _ratio(value: np.ndarray | float, spread: np.ndarray | float) -> np.ndarray:
    """A variable that never splits has neither evidence nor noise, and scores 0."""
    return value / np.where(np.greater(spread, 0), spread, np.inf)
