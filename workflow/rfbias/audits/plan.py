"""Every path, key and job of an audit. The Snakefile imports this, so it stays light."""

import json
import math
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from rfbias.audits.config import AnalysisOptions, AuditOptions
from rfbias.audits.source import TableSource
from rfbias.audits.stages import STAGES, wanted_stages
from rfbias.errors import InputError
from rfbias.inference.sizes import most_tested_rows
from rfbias.measures.needs import Cost
from rfbias.storage.blocks import cover
from rfbias.storage.files import write
from rfbias.storage.keys import key, load
from rfbias.storage.ownership import Ledger
from rfbias.storage.publishing import Publication
from rfbias.tables.dataset import Shape

_OUTLINE = "rfbias.audits.outline:outline"
_READERS = ("pandas", "pyarrow", "python-calamine", "pyreadstat", "rdata")
_BAD_LUCK = 5
"""A variable near the threshold runs to the cap, so a job asks for more time than is typical."""
_READING_SECONDS_PER_CELL = 1e-6
_BYTES_PER_CELL, _BYTES_PER_ROW = 120, 800
_MB_PER_TESTED_ROW = 0.025
"""The tests hold a few copies of some hundred directions."""


def plan_audit(config: AuditOptions) -> AuditPlan:
    """Reads a table it has not seen, so that bad input stops the run before anything is written."""
    folder = Path(config.out)
    source, ledger = TableSource(config.file, config.reading.model_dump()), Ledger.of(folder)
    for path in source.paths:
        if path.resolve() in [(folder / name).resolve() for name in ledger.files]:
            raise InputError(f"The results would replace {path.name}; choose another --out.")
    asked = [source.checksum, source.shown_options.model_dump(), config.together]
    stored = folder / "cache" / f"outline-{key([_OUTLINE, asked], *_READERS)}.json"
    try:
        outline, is_new = json.loads(stored.read_bytes()), False
    except OSError, ValueError:
        outline, is_new = load(_OUTLINE)(source, config.together), True
    earlier = ledger.owner
    if earlier and not earlier.place and earlier.target == config.target:
        ledger.owner = replace(earlier, target=outline["target"])  # 0.1.0 kept it as typed
    options = config.analysis.model_copy(update={"together": outline["together"]})
    plan = AuditPlan(folder, source, options, Shape(**outline["shape"]), outline["data"])
    due = [] if plan.report.is_done else options.result_files
    ledger.check(source.owner(folder, outline["target"]), due, config.overwrite)
    if is_new:
        write(stored, json.dumps(outline))
    return plan


@dataclass(frozen=True)
class AuditPlan:
    folder: Path
    source: TableSource
    options: AnalysisOptions
    shape: Shape
    data: str
    """A hash of the values as read, so that how they were written is no part of any key."""

    @property
    def variables(self) -> int:
        return len(self.shape.kinds)

    @property
    def stages(self) -> list[str]:
        return wanted_stages(self.options)

    def arguments(self, stage: str) -> dict[str, Any]:
        return STAGES[stage].arguments(self.options, self.shape)

    def stage_folder(self, stage: str) -> Path:
        name = key([self.data, self._task(stage)], "numpy", "scipy")
        return self.folder / "cache" / f"{stage}-{name}"

    def blocks(self, stage: str, seconds: float, threads: int = 1) -> list[Path]:
        """Of about this many seconds each, where the stage can be divided."""
        size = self.variables
        if STAGES[stage].is_divisible(self.options):
            size = threads * math.ceil(seconds / (self.seconds(stage, range(1)) + 1e-9))
        return cover(self.stage_folder(stage), self.variables, size)

    def seconds(self, stage: str, span: range) -> float:
        return STAGES[stage].seconds(self.options, self.shape) * len(span) / self.variables

    def cost(self, stage: str, span: range) -> Cost:
        rows, cells = self.shape.rows, self.shape.rows * self.variables
        most = most_tested_rows(self.variables, self.shape.classes)
        tested = min(rows, most) if stage == "questions" else 0
        return Cost(
            _BAD_LUCK * self.seconds(stage, span) + _READING_SECONDS_PER_CELL * cells,
            (_BYTES_PER_CELL * cells + _BYTES_PER_ROW * rows + self.variables**2 / 8) / 1e6
            + _MB_PER_TESTED_ROW * tested,
        )

    def stage_orders(self, stage: str, wanted_key: str) -> dict[str, Any]:
        # A queued job reads the config again, and must not store new settings under an old key.
        if self.stage_folder(stage).name != f"{stage}-{wanted_key}":
            raise InputError("The table or settings changed while this job waited. Run it again.")
        step = "rfbias.audits.jobs:run_stage"
        return {"step": step, "source": self.source.as_data(), **self._task(stage)}

    @cached_property
    def report(self) -> Publication:
        orders = {
            "step": "rfbias.audits.jobs:publish",
            "names": self.options.result_files,
            "options": self.options.model_dump(),
            "data": self.data,
            "stages": [self.stage_folder(stage).name for stage in self.stages],
        }
        source = [
            self.source.file.name,
            self.source.checksum,
            self.source.shown_options.model_dump(),
        ]
        return Publication(self.folder, "report", orders, source)

    @property
    def publications(self) -> list[Publication]:
        return [self.report]

    def _task(self, stage: str) -> dict[str, Any]:
        return {
            "function": STAGES[stage].function,
            "arguments": self.arguments(stage),
            "seed": self.options.seed,
            "needs": [self.stage_folder(name).name for name in STAGES[stage].needs],
        }
