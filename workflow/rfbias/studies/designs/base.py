"""What every design takes and returns, and the draws they share."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import Annotated, Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike, NDArray
from pydantic import Field

from rfbias.streams import stream
from rfbias.tables.dataset import MAX_ROWS, MAX_VARIABLES, Dataset, Kind, Shape
from rfbias.tables.target import Target
from rfbias.validation import Options

Floats = NDArray[np.float64]
Rows = Annotated[int, Field(ge=4, le=MAX_ROWS)]
Levels = Annotated[int, Field(ge=2, le=100_000)]
Copies = Annotated[int, Field(ge=1, le=MAX_VARIABLES)]


@dataclass(frozen=True)
class Simulation:
    dataset: Dataset
    levels: NDArray[np.int64]
    relevant: NDArray[np.bool_]
    """Which variables truly matter."""
    borrows: NDArray[np.bool_]
    """Which do not, but depend on one that does."""


@dataclass(frozen=True)
class Draw:
    """What a design adds to its shape."""

    names: tuple[str, ...]
    values: Floats
    target: Floats
    relevant: NDArray[np.bool_]
    linked: NDArray[np.bool_] | bool = False
    """Which variables depend on a true one."""
    groups: NDArray[np.int64] | None = None


class Parameters(Options):
    not_swept: ClassVar[tuple[str, ...]] = ()
    """Keys under which a list is a value, not an axis."""

    @abstractmethod
    def shape(self) -> Shape:
        """The size of the data, for checking and planning without simulating."""

    @abstractmethod
    def draw(self, rng: np.random.Generator) -> Draw: ...

    def simulate(self, seed: int) -> Simulation:
        size, drawn = self.shape(), self.draw(stream(seed, "data"))
        target = Target.of(drawn.target, size.classes)
        dataset = Dataset(drawn.names, size.kinds, drawn.values, target, drawn.groups)
        levels = np.array(size.levels, dtype=np.int64)
        return Simulation(dataset, levels, drawn.relevant, drawn.linked & ~drawn.relevant)

    def fingerprint(self) -> str:
        """A name for whatever else than the parameters fixes the data."""
        return ""

    @classmethod
    def respell(cls, raw: dict[str, Any]) -> dict[str, Any]:
        """Give keys that can be written in several ways their one spelling."""
        return raw


def of_one_kind(rows: int, kind: Kind, levels: tuple[int, ...], classes: int) -> Shape:
    return Shape(rows, (kind,) * len(levels), levels, classes)


def numbered(prefix: str, count: int, first: int = 1) -> tuple[str, ...]:
    return tuple(f"{prefix}{number}" for number in range(first, first + count))


def uniform_codes(rng: np.random.Generator, levels: tuple[int, ...], rows: int) -> Floats:
    # Faster than rng.integers with an array of bounds, and already float.
    values = rng.random((len(levels), rows))
    values *= np.array(levels)[:, None]
    return np.floor(values, out=values)


def normal_and_factors_shape(rows: int, levels: tuple[int, ...]) -> Shape:
    factors = of_one_kind(rows, "categorical", levels, 2)
    return Shape(rows, ("numeric", *factors.kinds), (rows, *levels), 2)


def normal_and_factors(rng: np.random.Generator, levels: tuple[int, ...], rows: int) -> Floats:
    return np.vstack([rng.standard_normal(rows), uniform_codes(rng, levels, rows)])


def coin(rng: np.random.Generator, probability: ArrayLike, rows: int) -> Floats:
    return (rng.random(rows) < np.asarray(probability)).astype(np.float64)


def logistic(logit: Floats) -> Floats:
    return 0.5 + 0.5 * np.tanh(logit / 2)  # Unlike exp, tanh cannot overflow.


def equicorrelated(rng: np.random.Generator, normals: Floats, correlation: float) -> Floats:
    """Give every pair of independent standard normal variables the same correlation."""
    shared = rng.standard_normal(normals.shape[1])
    return np.sqrt(correlation) * shared + np.sqrt(1 - correlation) * normals
