"""What every file format offers to the code that assembles a table."""

from dataclasses import dataclass
from typing import Literal, Protocol

import numpy as np
from numpy.typing import NDArray

from rfbias.tables.frames import Variable
from rfbias.tables.options import ReadingOptions


@dataclass(frozen=True)
class Request:
    """How one column is to be read."""

    kind: Literal["auto", "numeric", "ordered", "categorical"] = "auto"
    levels: tuple[str, ...] = ()
    is_target: bool = False
    stored_as_text: bool = False


class Source(Protocol):
    names: list[str]
    facts: list[str]
    row_names: int | None
    """The position of a column that only labels the rows, as R and pandas write one."""

    @property
    def rows(self) -> int: ...

    def read(
        self, position: int, rows: NDArray[np.intp], request: Request, options: ReadingOptions
    ) -> Variable: ...

    def locate(self, row: int) -> str:
        """Where the user finds this row, such as "line 12"."""
        ...
