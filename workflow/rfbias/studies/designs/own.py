"""A design that is the user's function. Its keyword arguments are keys of the config."""

import json
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, ClassVar

from pydantic import ConfigDict, model_validator

from rfbias.storage.files import write
from rfbias.storage.keys import key
from rfbias.storage.user_code import fingerprint
from rfbias.studies.designs.base import DesignSettings, Simulation
from rfbias.studies.doors.functions import Doors, Function
from rfbias.tables.dataset import Shape
from rfbias.validation import Names

# It needs pandas, which planning does without once the design's shape is known.
lazy from rfbias.studies.doors.designs import simulator

_DRAWING = "rfbias.studies.doors.designs:simulator"


class OwnDesign(DesignSettings):
    model_config = ConfigDict(extra="allow")

    design: str
    files: Names = []  # noqa: RUF012 (pydantic copies it)

    not_swept: ClassVar[tuple[str, ...]] = ("files",)

    @model_validator(mode="before")
    @classmethod
    def _check_keys(cls, raw: Any) -> Any:
        """Only the function knows its keys."""
        return raw

    @property
    def settings(self) -> dict[str, Any]:
        return dict(self.model_extra or {})

    def fingerprint(self) -> str:
        return fingerprint(self.design, self.files)[0]

    def simulator(self, doors: Doors) -> Callable[[int], Simulation]:
        return simulator(self._opened(doors), self.settings)[1]

    def arguments(self) -> list[str]:
        """Those that the function names, and `...` if it takes others."""

        def ask(doors: Doors) -> list[str]:
            function = self._opened(doors)
            return [*function.arguments, *["..."] * function.takes_more]

        return self._remembered("arguments", ask)

    def shape(self) -> Shape:
        """That of its first draw."""

        def ask(doors: Doors) -> list[Any]:
            first = simulator(self._opened(doors), self.settings)[0]
            data = first.dataset
            return [data.rows, data.kinds, first.levels.tolist(), data.target.classes]

        rows, kinds, levels, classes = self._remembered(self.settings, ask)
        return Shape(rows, tuple(kinds), tuple(levels), classes)

    def _opened(self, doors: Doors) -> Function:
        return doors.open(self.design, "", self.files)

    def _remembered(self, question: object, ask: Callable[[Doors], Any]) -> Any:
        """On disk, as every job on a cluster plans the study again."""
        name = key([_DRAWING, self.design, self.fingerprint(), question])
        path = Path(".snakemake", "rfbias", f"design-{name}.json")
        with suppress(OSError, ValueError):
            return json.loads(path.read_bytes())
        with Doors() as doors:
            answer = ask(doors)
        write(path, json.dumps(answer))
        return answer
