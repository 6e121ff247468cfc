"""How often the interval for `adds` covers the truth, which comes from the target's known mean.

python benchmarks/sizes.py [--rows 1000] [--seeds 200] [--only REGEX]
"""

import argparse
import re
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from designs import correlated, table
from rfbias.inference.residual.answers import ask
from rfbias.studies.designs.derived import five_leaves

COLUMNS = 6


class Truth(NamedTuple):
    mean: Callable[[np.ndarray], np.ndarray]
    acting: int
    """So many of the first columns act."""
    is_coin: bool = False
    correlation: float = 0

    @property
    def covariance(self) -> np.ndarray:
        return self.correlation ** abs(np.subtract.outer(range(COLUMNS), range(COLUMNS))) + 0.0

    def shares(self, draws: int = 1_000_000) -> np.ndarray:
        """Jansen's (1999) estimate: redraw a column given the others, and see the mean move."""
        rng, precision = np.random.default_rng(0), np.linalg.inv(self.covariance)
        x, moves = correlated(rng, draws, self.covariance), []
        for j, own in enumerate(precision.diagonal()[: self.acting]):
            again = x.copy()
            again[j] += rng.normal(size=draws) / own**0.5 - precision[j] @ x / own
            moves.append(np.mean((self.mean(x) - self.mean(again)) ** 2) / 2)
        mean = self.mean(x)
        return np.array(moves) / (
            mean.mean() * (1 - mean.mean()) if self.is_coin else mean.var() + 1
        )

    def estimates(self, rows: int, seeds: int) -> np.ndarray:
        """Seeds by acting columns by the value and its limits."""
        found = []
        for rng in (np.random.default_rng([seed, 2027]) for seed in range(seeds)):
            x = correlated(rng, rows, self.covariance)
            y = (
                rng.random(rows) < self.mean(x)
                if self.is_coin
                else self.mean(x) + rng.normal(size=rows)
            )
            data = table({f"x{j}": column for j, column in enumerate(x)}, y)
            answers = ask(data, [], only=data.names[: self.acting])
            found.append([answer.addition.share for answer in answers.values()])
        return np.array(found)


TRUTHS = {
    "tree of five leaves": Truth(five_leaves, 4),
    "steep logistic": Truth(lambda x: expit(4 * x[0] + 2 * x[1] + x[2]), 3, is_coin=True),
    "steps": Truth(lambda x: 2.0 * (x[0] > 0.5) + 0.7 * (x[1] > -0.3), 2),
    "linear": Truth(lambda x: x[0] + 0.4 * x[1] + 0.15 * x[2], 3),
    "linear, correlated": Truth(lambda x: x[0] + 0.4 * x[1] + 0.15 * x[2], 3, correlation=0.6),
    "product": Truth(lambda x: 2 * (1 + (x[0] > 0.7)) * np.exp(0.5 * x[1] - 0.3 * x[2]), 3),
    "tree, correlated": Truth(five_leaves, 4, correlation=0.6),
}


def covers(estimates: np.ndarray, shares: np.ndarray) -> np.ndarray:
    return (estimates[..., 1] <= shares) & (shares <= estimates[..., 2])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1000)
    parser.add_argument("--seeds", type=int, default=200)
    parser.add_argument("--only", default="")
    given = parser.parse_args()
    for name in filter(re.compile(given.only).search, TRUTHS):
        shares, found = TRUTHS[name].shares(), TRUTHS[name].estimates(given.rows, given.seeds)
        covered = covers(found, shares)
        print(f"{name}: covers {covered.mean():.3f}, by column {covered.mean(axis=0).round(2)}")
        print(f"  truth {shares.round(4)}, mean {found[..., 0].mean(axis=0).round(4)},", end=" ")
        print(f"width {np.diff(found[..., 1:]).mean(axis=0)[:, 0].round(4)}", flush=True)


if __name__ == "__main__":
    main()
