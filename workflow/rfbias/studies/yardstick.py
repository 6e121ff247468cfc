"""What a measure gives a strong variable: a scale for its bias that its own scatter cannot move."""

from dataclasses import replace

from rfbias.streams import stream
from rfbias.studies.designs.base import Simulation
from rfbias.tables.ranks import dense
from rfbias.tables.target import Target

AGREEMENT = 0.9
_FIRST_SEEDS, _EVERY = 3, 20
_CANDIDATES = 100


def yardstick_is_due(seed: int) -> bool:
    return seed < _FIRST_SEEDS or seed % _EVERY == 0


def with_strong_variable(drawn: Simulation, seed: int) -> tuple[Simulation, int]:
    """The same predictors, and a target that mostly says which half of one of them a row is in."""
    dataset = drawn.dataset
    codes = [dense(values) for values in dataset.values[:_CANDIDATES]]
    halves = [each > each.mean() for each in codes]
    merit = [(abs(h.mean() - 0.5) > 0.2, c.max()) for h, c in zip(halves, codes, strict=True)]
    variable = merit.index(min(merit))
    values = 1.0 * (
        halves[variable] == (stream(seed, "yardstick").random(dataset.rows) < AGREEMENT)
    )
    target = Target.of(values, 2)
    if not dataset.target.has_classes:
        target = Target.of(2 * dataset.target.values.std() * values)
    per_row = {role: x for role, x in drawn.per_row.items() if role in ("groups", "coords", "time")}
    return replace(
        drawn, dataset=replace(dataset, target=target), per_row=per_row, y=None
    ), variable
