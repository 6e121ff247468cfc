"""Both questions for every variable: is it related to the target, and does it add to the others?"""

from collections.abc import Callable, Collection
from dataclasses import dataclass, replace

import numpy as np
from threadpoolctl import threadpool_limits
lazy from scipy.cluster.hierarchy import DisjointSet

from rfbias.forest.columns import Columns, make_columns
from rfbias.inference.adjusting import adjusted_for_fdr
from rfbias.inference.intervals import Estimate
from rfbias.inference.residual.adds import (
    MOST_STAND_INS,
    WORTH_CHECKING,
    Addition,
    at_first_sight,
    checked,
)
from rfbias.inference.residual.batches import in_batches
from rfbias.inference.residual.learners import Learners
from rfbias.inference.residual.mixed_model import MixedModel, mixed_model
from rfbias.inference.residual.problem import Problem
from rfbias.inference.residual.proposals import propose
from rfbias.inference.residual.question import LEVEL, Question
from rfbias.inference.residual.related import Relations, related_p_values
from rfbias.inference.residual.screening import find_neighbours
from rfbias.inference.residual.setup import Setup
from rfbias.inference.residual.target_model import Effect
from rfbias.tables.canonical import in_order_of_content
from rfbias.tables.dataset import Dataset
from rfbias.threads import in_order

Team = tuple[int, ...]

STRAY_CHECKS, WORTH_CHECKING_ADJUSTED = 5, 0.25
_ROWS_WORTH_THREADS = 1000


@dataclass(frozen=True)
class Answer:
    related_p: float
    addition: Addition
    effects: tuple[Effect, ...]
    """Those of the target's model that it has a part in."""
    neighbours: tuple[int, ...]
    effective_rows: float
    team: Team = ()
    """Those that it was tested together with, itself among them."""
    joint: Addition | None = None

    def renumbered(self, numbers: list[int]) -> Answer:
        def each(variables: tuple[int, ...]) -> tuple[int, ...]:
            return tuple(numbers[variable] for variable in variables)

        own = self.addition
        partner = None if own.partner is None else numbers[own.partner]
        return replace(
            self,
            addition=replace(own, stand_ins=each(own.stand_ins), partner=partner),
            effects=tuple(Effect(form, each(variables)) for form, variables in self.effects),
            neighbours=each(self.neighbours),
            team=each(self.team),
        )


def ask(
    dataset: Dataset, sets: list[np.ndarray], threads: int = 1,
    tick: Callable[[float], None] = lambda _: None, only: Collection[str] = (),
    is_thorough: bool = True,
) -> dict[int, Answer]:  # fmt: skip
    """For the variables that are not adjusted for, or `only` some of them.

    `tick` hears of each share of the work that is done. Unless it `is_thorough`, only those that
    the model or the trees use are asked whether they add, and nothing is checked.
    """
    ordered = in_order_of_content(dataset)
    number = {name: variable for variable, name in enumerate(dataset.names)}
    numbers = [number[name] for name in ordered.names]
    teams = [tuple(sorted(each.tolist())) for each in _renumbered(sets, numbers) if len(each) > 1]
    asked = [
        variable
        for variable, name in enumerate(ordered.names)
        if name not in ordered.adjusted and (not only or name in only)
    ]
    # Sums must not depend on how many threads a library would share them among.
    with threadpool_limits(1):
        model = mixed_model(Problem.of(ordered), threads)
        inquiry = _Inquiry(model, make_columns(ordered, "factor"), threads, tick, is_thorough)
        answers = inquiry.answers(asked, teams)
    return dict(sorted((numbers[v], answer.renumbered(numbers)) for v, answer in answers.items()))


def _renumbered(sets: list[np.ndarray], numbers: list[int]) -> list[np.ndarray]:
    places = np.argsort(numbers)
    return [places[members] for members in sets]


class _Inquiry:
    def __init__(
        self, model: MixedModel, columns: Columns, threads: int, tick: Callable[[float], None],
        is_thorough: bool,
    ) -> None:  # fmt: skip
        self.model, self.search, problem = model, model.search, model.search.problem
        self.learners = Learners(problem, columns)
        self.proposals = propose(self.learners)
        self.neighbours = find_neighbours(problem.terms, self.search.relevance(), threads)
        # On few rows the rest is Python's own work, and threads would only take turns.
        self.threads = threads if problem.rows.count >= _ROWS_WORTH_THREADS else 1
        self.problem, self.tick, self.is_thorough = problem, tick, is_thorough

    def answers(self, wanted: list[int], sets: list[Team]) -> dict[int, Answer]:
        mates = {variable: members for members in sets for variable in members}
        for variable, members in mates.items():
            for mate in members[: MOST_STAND_INS + 1]:
                if mate != variable:
                    self.neighbours[variable].setdefault(mate, 0.0)
        answers = {}
        additions = self._additions(
            [(variable,) for variable in wanted], 1 / len(self.problem.terms)
        )
        relations = Relations(self.model).of({v: self.neighbours[v] for v in wanted}, self.threads)
        found = [relations[variable] for variable in wanted]
        related = related_p_values(found, _p_values(additions))
        for v, added, p_value, relation in zip(wanted, additions, related, found, strict=True):
            effects = tuple(each for each in self.search.best.effects if v in each.variables)
            answers[v] = Answer(
                p_value, added, effects, (*self.neighbours[v],), relation.effective_rows
            )

        adding = np.array(wanted)[adjusted_for_fdr(_p_values(additions)) <= LEVEL]
        teams = _teams(answers, {*adding.tolist(), *self.problem.given}, mates)
        for (team, served), joint in zip(
            teams.items(), self._additions(list(teams), 0), strict=True
        ):
            answers |= {v: replace(answers[v], team=team, joint=joint) for v in served}
        return answers

    def _additions(self, teams: list[Team], share_of_work: float) -> list[Addition]:
        """Only those that could be confirmed are worth the learners' time."""
        if not self.is_thorough:
            is_used = {
                *self.search.best.variables,
                *(v for each in self.proposals for v in each.parts),
            }.issuperset
            plain = (Question([self._setup(t)]).p_value if is_used(t) else 1 for t in teams)
            return [Addition(float(p_value), Estimate()) for p_value in plain]
        bar = min(WORTH_CHECKING, STRAY_CHECKS / max(len(teams), 1))

        def answer(setups: list[Setup]) -> list[Addition]:
            question = Question(setups)
            if not setups[1:] and question.p_value <= bar:
                return [checked(question, self.learners)]
            return at_first_sight(question)

        def check(is_due: np.ndarray) -> None:
            due = [at for at in np.flatnonzero(is_due) if not found[at].is_checked]
            questions = (Question([self._setup(teams[at])]) for at in due)
            again = in_order(lambda each: checked(each, self.learners), questions, self.threads)
            for at, addition in zip(due, again, strict=True):
                found[at] = addition

        found, setups = [Addition(1, Estimate())] * len(teams), map(self._setup, teams)
        rows = self.problem.rows.count
        for at, addition in in_batches(answer, setups, Setup.form, rows, self.threads):
            found[at] = addition
            self.tick(share_of_work)
        check(_p_values(found) <= bar)  # those that were in a batch
        # Among many discoveries, a larger p-value is confirmed too.
        p_values = _p_values(found)
        check(
            (p_values <= WORTH_CHECKING) & (adjusted_for_fdr(p_values) <= WORTH_CHECKING_ADJUSTED)
        )
        return found

    def _setup(self, team: Team) -> Setup:
        near = sorted(
            (-share, v) for member in team for v, share in self.neighbours[member].items()
        )
        inside, neighbours = set(team), dict[int, float]()
        for share, variable in near:
            if variable not in inside:
                neighbours.setdefault(variable, -share)
        return Setup(self.search, self.proposals, list(team), neighbours)


def _p_values(additions: list[Addition]) -> np.ndarray:
    return np.array([addition.p_value for addition in additions])


def _teams(
    answers: dict[int, Answer], settled: set[int], mates: dict[int, Team]
) -> dict[Team, list[int]]:
    """The sets to test, each with the variables that it answers for.

    A member that adds on its own would make any set add, so the rest are tested without it.
    """
    mates = _derived_from_each_other(answers) | mates
    rest: dict[Team, Team] = {}
    teams: dict[Team, list[int]] = {}
    for variable, answer in answers.items():
        added = answer.addition
        is_open = added.stand_ins and answer.related_p < LEVEL and not added.is_derived
        if team := mates.get(variable) or ((variable, *added.stand_ins) if is_open else ()):
            if team not in rest:
                rest[team] = tuple(sorted(set(team) - settled))
            if variable not in settled and len(rest[team]) > 1:
                teams.setdefault(rest[team], []).append(variable)
            elif variable in mates:
                teams.setdefault(team, []).append(variable)
    return teams


def _derived_from_each_other(answers: dict[int, Answer]) -> dict[int, Team]:
    """Where stand-ins failed the check too, as a mixture's parts do, none is the source."""
    derived = DisjointSet(v for v, answer in answers.items() if answer.addition.is_derived)
    for variable in derived:
        for other in answers[variable].addition.stand_ins:
            if other in derived:
                derived.merge(variable, other)
    return {v: tuple(sorted(each)) for each in derived.subsets() if len(each) > 1 for v in each}
