"""Both questions for every variable: is it related to the target, and does it add to the others?"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from threadpoolctl import threadpool_limits

from rfbias.forest.columns import Columns, unordered_variables
from rfbias.forest.forest import in_order
from rfbias.forest.settings import ForestSettings
from rfbias.inference.adjusting import adjusted_for_fdr
from rfbias.inference.intervals import Estimate
from rfbias.inference.residual.adds import MOST_STAND_INS, Addition, addition
from rfbias.inference.residual.layout import Layout
from rfbias.inference.residual.quadratic import combined
from rfbias.inference.residual.related import Relations
from rfbias.inference.residual.screening import find_neighbours
from rfbias.inference.residual.target_model import Search
from rfbias.tables.dataset import Dataset
from rfbias.tables.series import Series, are_few

Answers = dict[str, np.ndarray]
Sets = list[np.ndarray]

ALONE, BESIDE_OTHERS, ADDING = 0.45, 0.35, 0.2
"""The shares of the error rate that each way of being related gets."""
VARIES_WITHIN = 0.1
STAND_INS = [f"stand_in_{place}" for place in range(MOST_STAND_INS)]
_LEVEL = 0.05
_ROWS_WORTH_THREADS = 1000


def ask(
    dataset: Dataset, sets: Sets, threads: int = 1, tick: Callable[[float], None] = lambda _: None
) -> Answers:
    """Arrays with an entry per variable. `tick` hears of each share of the work that is done."""
    names = [
        "related_p",
        "adds_p",
        "joint_p",
        "strongest_mate",
        "in_model",
        "partner",
        *Estimate().as_columns("adds"),
    ]
    names += [*Estimate().as_columns("joint_adds"), *STAND_INS]
    answers = {name: np.full(len(dataset.names), np.nan) for name in names}
    # Sums must not depend on how many threads a library would share them among.
    with threadpool_limits(1):
        for layout, wanted in _layouts(dataset):
            wanted[layout.given] = False
            if wanted.any():
                _answer(layout, np.flatnonzero(wanted).tolist(), sets, threads, tick, answers)
    return answers


def _layouts(dataset: Dataset) -> list[tuple[Layout, np.ndarray]]:
    """The ways to treat the rows, each with the variables that it suits."""
    layout, groups = Layout.of(dataset), dataset.groups
    every = np.ones(len(dataset.names), bool)
    if groups is None and dataset.time is not None:
        series = Series.of(dataset.time, dataset.stretches)
        return [(replace(layout, units=series.blocks(), series=series), every)]
    if groups is None or not are_few(groups):
        return [(replace(layout, units=groups), every)]
    # So few groups are little evidence, so what varies within them is judged there.
    in_order_given = Series.of(
        np.arange(dataset.rows) if dataset.time is None else dataset.time,
        groups if dataset.stretches is None else dataset.stretches,
    )
    timed = None if dataset.time is None else in_order_given
    within = replace(layout, units=in_order_given.blocks(), within=groups, series=timed)
    varies = np.array([within.share_within(v) > VARIES_WITHIN for v in range(len(every))])
    return [(within, varies), (replace(layout, units=groups), ~varies)]


def _answer(
    layout: Layout,
    wanted: list[int],
    sets: Sets,
    threads: int,
    tick: Callable[[float], None],
    answers: Answers,
) -> None:
    search = Search(layout, threads)
    neighbours = find_neighbours(layout.bases, search.relevance(), threads)
    relations = Relations(search)
    # On few rows the rest is Python's own work, and threads would only take turns.
    threads = threads if layout.rows >= _ROWS_WORTH_THREADS else 1
    several = [tuple(members.tolist()) for members in sets if len(members) > 1]
    mates = {variable: members for members in several for variable in members}

    def of_one(variable: int) -> tuple[float, Addition]:
        others = dict.fromkeys(mates.get(variable, ())[: MOST_STAND_INS + 1], 0.0)
        others.pop(variable, None)
        near = neighbours[variable] | {v: 0.0 for v in others if v not in neighbours[variable]}
        added = addition(search, [variable], near)
        parts = [relations.alone(variable), relations.beside_others(variable, near), added.p_value]
        return combined(parts, [ALONE, BESIDE_OTHERS, ADDING]), added

    answers["in_model"][wanted] = np.isin(wanted, search.best.variables)
    for first, second in (t.variables for t in reversed(search.best.terms) if t.form == "pair"):
        answers["partner"][[first, second]] = second, first
    candidates = {}
    for variable, (related, added) in zip(wanted, in_order(of_one, wanted, threads), strict=True):
        found = {"related_p": related, "adds_p": added.p_value, **added.share.as_columns("adds")}
        for name, value in (found | dict(zip(STAND_INS, added.stand_ins, strict=False))).items():
            answers[name][variable] = value
        if variable in mates or (added.stand_ins and related < _LEVEL):
            candidates[variable] = mates.get(variable) or (variable, *added.stand_ins)
        tick(1 / len(layout.bases))

    def of_team(team: tuple[int, ...]) -> Addition:
        near = sorted((-share, v) for member in team for v, share in neighbours[member].items())
        inside = set(team)
        return addition(search, list(team), {v: -share for share, v in near if v not in inside})

    adding = np.array(wanted)[adjusted_for_fdr(answers["adds_p"][wanted]) <= _LEVEL]
    teams = _teams(candidates, {*adding.tolist(), *layout.given}, mates)
    for (team, served), added in zip(teams.items(), in_order(of_team, teams, threads), strict=True):
        strongest = team[np.argmin(np.nan_to_num(answers["adds_p"][list(team)], nan=1))]
        found = {"joint_p": added.p_value, "strongest_mate": strongest}
        for name, value in (found | added.share.as_columns("joint_adds")).items():
            answers[name][served] = value


def _teams(
    candidates: dict[int, tuple[int, ...]], settled: set[int], mates: dict[int, tuple[int, ...]]
) -> dict[tuple[int, ...], list[int]]:
    """The sets to test, each with the variables that it answers for.

    A member that adds on its own would make any set add, so the rest are tested without it.
    """
    rest = {team: tuple(sorted(set(team) - settled)) for team in set(candidates.values())}
    teams: dict[tuple[int, ...], list[int]] = {}
    for variable, team in candidates.items():
        if variable not in settled and len(rest[team]) > 1:
            teams.setdefault(rest[team], []).append(variable)
        elif variable in mates:
            teams.setdefault(team, []).append(variable)
    return teams


def _study_test(answer: str) -> Callable[..., np.ndarray]:
    def test(
        dataset: Dataset, columns: Columns, settings: ForestSettings, seed: int, threads: int
    ) -> np.ndarray:
        """Under the integer encoding, levels are in the order of their codes here too."""
        kinds = np.where(unordered_variables(columns), "categorical", "numeric")
        return ask(replace(dataset, kinds=tuple(kinds.tolist())), [], threads)[answer]

    return test


related_test, adds_test = _study_test("related_p"), _study_test("adds_p")
