"""The variance that some variables explain by least squares, divided among them.

The delete-a-group jackknife (Kott 2001) takes out what they explain by chance, which is more for
a variable of many levels, and gives the intervals.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import stdtrit

from rfbias.inference.intervals import CONFIDENCE, Estimate
from rfbias.inference.residual.matrices import TINY
from rfbias.inference.residual.rows import FEWEST_DEALT
from rfbias.inference.residual.target_model import Effect
from rfbias.inference.shares.least_squares import LeastSquares, solved
from rfbias.inference.shares.shapley import entry_orders, shapley_values
from rfbias.tables.blocks import blocks, dealt
from rfbias.tables.dataset import MIN_GROUPS, Dataset

HANDS = 20
ORDERS_IN_JACKKNIFE = 32
ROWS_PER_COLUMN = 3
_MOST_OPERATIONS = 1e10


@dataclass(frozen=True)
class Explained:
    pseudovalues: np.ndarray
    """Hands by variables (Tukey 1958). Their mean is the estimate."""

    @cached_property
    def values(self) -> np.ndarray:
        return self.pseudovalues.mean(axis=0).clip(0)

    def of(self, variables: np.ndarray) -> Estimate:
        """Their total. Its error grows as its root, so the interval is even on that scale."""
        each, value = self.pseudovalues[:, variables].sum(axis=1), self.values[variables].sum()
        error = each.std(ddof=1) / np.sqrt(len(each))
        root = np.sqrt(value + error) + TINY
        margin = stdtrit(len(each) - 1, (1 + CONFIDENCE) / 2) * error / (2 * root)
        low, high = max(root - margin, 0) ** 2 - error, (root + margin) ** 2 - error
        return Estimate(value, max(low, 0), high)


def explained(dataset: Dataset, tiers: list[list[int]], model: list[Effect]) -> Explained:
    """The variables of a tier all enter before those of the next. `model` has only such ones."""
    own = [Effect("shape", (variable,)) for tier in tiers for variable in tier]
    fit = LeastSquares(dataset, [*own, *model])
    game = _Game(fit, tiers, model, dataset)
    units = blocks(dataset, FEWEST_DEALT)
    units = np.arange(dataset.rows) if units is None or units.max() + 1 < MIN_GROUPS else units
    hand = dealt(units, hands := min(HANDS, int(units.max()) + 1))
    left_out = [
        game.shares(fit.without(hand == each), ORDERS_IN_JACKKNIFE) for each in range(hands)
    ]
    pull = game.shares(fit.products, ORDERS_IN_JACKKNIFE) - np.array(left_out)
    pseudovalues = game.shares(fit.products, game.most_orders) + (hands - 1) * pull
    return Explained(pseudovalues)


class _Game:
    """A variable brings two columns: its fit alone, and its part of the model's fit.

    So what it adds is exact in the first turn and in the last, and an order costs the same whatever
    its levels. A product enters with the later of its two variables.
    """

    def __init__(
        self, fit: LeastSquares, tiers: list[list[int]], model: list[Effect], dataset: Dataset
    ) -> None:
        self.fit, self.model, self.variables = fit, model, len(dataset.names)
        self.tiers = [(tier, entry_orders(len(tier))) for tier in tiers if tier]
        self.most_columns = max(dataset.rows // ROWS_PER_COLUMN, 2)
        columns = min(sum(map(len, tiers)) + len(model), self.most_columns)
        self.most_orders = max(int(_MOST_OPERATIONS / (columns + 1) ** 3), ORDERS_IN_JACKKNIFE)

    def shares(self, products: np.ndarray, orders: int) -> np.ndarray:
        shares, entered, done = np.zeros(self.variables), set[int](), set[Effect]()
        outputs, every = np.arange(self.fit.width, len(products)), np.arange(len(products))
        held, whole = np.arange(1), None
        for tier, turns in self.tiers:
            products = products - products[:, held] @ solved(products, held, every)
            whole = whole or products[outputs, outputs].sum() + TINY
            entered |= set(tier)
            effects = [e for e in self.model if entered >= set(e.variables) and e not in done]
            own = [Effect("shape", (variable,)) for variable in tier]
            place = {variable: at for at, variable in enumerate(tier)}
            needs = [[place[v] for v in e.variables if v in place] for e in (*own, *effects)]
            pairs = np.array([(each[0], each[-1]) for each in needs])
            # The outputs take different orders, so that many cost little more than one.
            count = 2 * max(min(orders // len(outputs), len(turns)) // 2, 1)
            for at, reduced in enumerate(self._reduced(products, own, effects)):
                chosen = turns.take(np.arange(count) + at * count, axis=0, mode="wrap")
                shares[tier] += shapley_values(reduced, pairs, chosen, self.most_columns) / whole
            done |= set(effects)
            held = np.concatenate([self.fit.places[effect] for effect in {*own, *effects}])
            held.sort()
        return shares

    def _reduced(
        self, products: np.ndarray, own: list[Effect], effects: list[Effect]
    ) -> Iterator[np.ndarray]:
        """For each output, the products of the variables' fitted columns and itself."""
        outputs = np.arange(self.fit.width, len(products))
        places = [self.fit.places[effect] for effect in (*own, *effects)]
        jointly = np.zeros((len(products), len(outputs)))
        on = np.concatenate([outputs[:0], *places[len(own) :]])
        jointly[on] = solved(products, on, outputs)
        slopes = [solved(products, at, outputs) for at in places[: len(own)]]
        slopes += [jointly[at] for at in places[len(own) :]]
        rows, stacked = np.concatenate(places), np.vstack(slopes)
        columns = np.repeat(np.arange(len(places)), [len(at) for at in places])
        for output, weights in zip(outputs, stacked.T, strict=True):
            mixing = np.zeros((len(products), len(places) + 1))
            mixing[rows, columns], mixing[output, -1] = weights, 1
            yield mixing.T @ products @ mixing
