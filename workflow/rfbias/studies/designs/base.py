"""What every design takes and returns, and the draws they share."""

from abc import abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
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
    truth: Floats | None = None
    """Each variable's true importance, if the design gives one."""
    level_names: Mapping[str, Any] = field(default_factory=dict)
    """By the name of a variable, what its codes stand for."""
    per_row: Mapping[str, Any] = field(default_factory=dict)
    """The `event`, `groups`, `coords` and so on, which a method may ask for by those names."""
    y: Floats | None = None
    """The times or counts, where the target holds scores or rates."""
    fault: str = ""
    """Why no method can be fitted to this draw."""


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
    places: Floats | None = None


class DesignSettings(Options):
    not_swept: ClassVar[tuple[str, ...]] = ()
    """Keys under which a list is a value, not an axis."""

    @abstractmethod
    def shape(self) -> Shape:
        """The size of the data, for checking and planning."""

    @abstractmethod
    def simulator(self, doors: Any) -> Callable[[int], Simulation]:
        """From a seed to its data. `doors` open a user's code."""

    def fingerprint(self) -> str:
        """A name for whatever else than the settings fixes the data."""
        return ""

    @classmethod
    def respell(cls, raw: dict[str, Any]) -> dict[str, Any]:
        """Give keys that can be written in several ways their one spelling."""
        return raw


class Parameters(DesignSettings):
    """Of a design that comes with rfbias."""

    @abstractmethod
    def draw(self, rng: np.random.Generator) -> Draw: ...

    def simulator(self, doors: Any) -> Callable[[int], Simulation]:
        return lambda seed: self.simulate(stream(seed, "data"))

    def simulate(self, rng: np.random.Generator) -> Simulation:
        size, drawn = self.shape(), self.draw(rng)
        target, places = Target.of(drawn.target, size.classes), drawn.places
        data = Dataset(drawn.names, size.kinds, drawn.values, target, drawn.groups, places=places)
        per_row = {"groups": drawn.groups, "coords": None if places is None else places.T}
        return Simulation(
            data,
            np.array(size.levels, dtype=np.int64),
            drawn.relevant,
            drawn.linked & ~drawn.relevant,
            per_row={role: values for role, values in per_row.items() if values is not None},
        )


def of_one_kind(rows: int, kind: Kind, levels: tuple[int, ...], classes: int) -> Shape:
    return Shape(rows, (kind,) * len(levels), levels, classes)


def continuous(rows: int, variables: int, classes: int = 0) -> Shape:
    return of_one_kind(rows, "numeric", (rows,) * variables, classes)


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


def chained(rng: np.random.Generator, count: int, rows: int, correlation: float) -> Floats:
    """Standard normal variables, with that correlation to the power of their distance."""
    covariance = correlation ** abs(np.subtract.outer(range(count), range(count)))
    return np.linalg.cholesky(covariance) @ rng.standard_normal((count, rows))
