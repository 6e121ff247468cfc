"""Directions that boosted trees propose: each variable's part in their guess of the target."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from rfbias.forest.boosting import Boosting
from rfbias.inference.residual.learners import Learners

PROPOSING = Boosting(depth=6, rate=0.15, most_rounds=120, patience=20, mtry=40)
MOST_OUTPUTS = 3


@dataclass(frozen=True)
class Proposal:
    learners: Learners
    output: int
    guess: np.ndarray
    parts: dict[int, np.ndarray]

    def part_of(self, members: list[int]) -> np.ndarray | None:
        """None if the trees never use them."""
        parts = [self.parts[member] for member in members if member in self.parts]
        return np.sum(parts, axis=0) if parts else None

    @cached_property
    def fall(self) -> float:
        """How much more weighted squared error the trees leave if they learn from half the rows."""
        problem = self.learners.problem
        target, every = problem.family.observed[:, self.output], list(range(len(problem.terms)))
        halves = (replace(self.learners, half=half) for half in (0, 1))
        errors = [(target - each.trees(target, every, PROPOSING).guess) ** 2 for each in halves]
        more = np.mean(errors, axis=0) - (target - self.guess) ** 2
        return max(float(problem.rows.weighted(more).sum()), 0)


def propose(learners: Learners) -> list[Proposal]:
    """For the target's outputs that vary most."""
    observed, every = learners.problem.family.observed, list(range(len(learners.problem.terms)))
    found = []
    for output in np.argsort(-observed.var(axis=0), kind="stable")[:MOST_OUTPUTS].tolist():
        boosted = learners.trees(observed[:, output], every, PROPOSING, with_parts=True)
        found.append(Proposal(learners, output, boosted.guess, boosted.parts))
    return found
