"""The jobs of an audit. The Snakefile imports this, so it stays light."""

import json
from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from rfbias.analysis.audit import sizes
from rfbias.config.audit import AnalysisOptions, AuditConfig
from rfbias.data.designs import Shape
from rfbias.errors import InputError
from rfbias.fingerprint import digest
from rfbias.forest.settings import Settings
from rfbias.pipeline import costs
from rfbias.pipeline.audit.source import TableSource, input_files
from rfbias.pipeline.audit.store import REPORT_SOURCES, RESULT_FILES, STAGE_SOURCES, AuditStore
from rfbias.pipeline.files import write
from rfbias.pipeline.job import orders
from rfbias.pipeline.ownership import Ledger

_TYPICAL_REFITS, _TREES_PER_REFIT = 100, 25
_SECONDS_PER_SHUFFLED_ROW = 3e-9
_TYPICAL_SHUFFLES = 1000
_MOST_PREDICTION_SECONDS = 200
_WORTH_THREADS_SECONDS = 0.5
_ALL_CORES = 256


def plan_audit(config: AuditConfig, on_cluster: bool = False) -> "AuditPlan":
    """Reads a table it has not seen, so that bad input stops the run before anything is written."""
    ledger = Ledger.of(config.out)
    for path in input_files(config.file, config.reading):
        if path.resolve() in [(config.out / name).resolve() for name in ledger.files]:
            raise InputError(f"The results would replace {path.name}; choose another --out.")
    source = TableSource.of(config.file, config.reading, config.out / "cache")
    outline_path = source.cache / f"outline-{digest([source.key, config.analysis.together])}.json"
    try:
        outline = json.loads(outline_path.read_bytes())
    except (OSError, ValueError):
        outline = _outline(source, config.analysis)
    options = config.analysis.model_copy(update={"together": outline["together"]})
    plan = AuditPlan(config.out, source, options, Shape(**outline["shape"]), on_cluster)
    if ledger.job and not ledger.job.place and ledger.job.target == config.reading.target:
        ledger.job = replace(ledger.job, target=outline["target"])  # 0.1.0 kept it as typed
    ledger.check(plan.job(outline["target"]), list(RESULT_FILES), config.overwrite)
    if not outline_path.exists():
        write(outline_path, json.dumps(outline))
    return plan


def _outline(source: TableSource, options: AnalysisOptions) -> dict[str, Any]:
    # Imported late, like the readers that it needs.
    from rfbias.analysis.audit.declared import with_exact_names

    table = source.read()
    together = with_exact_names(options, table).together
    levels = tuple(column.levels for column in table.columns if not column.left_out)
    shape = Shape(table.dataset.rows, table.dataset.kinds, levels, table.dataset.classes)
    return {"shape": asdict(shape), "together": together, "target": table.target_name}


@dataclass(frozen=True)
class AuditPlan(AuditStore):
    shape: Shape
    on_cluster: bool = False

    @property
    def variables(self) -> int:
        return len(self.shape.kinds)

    @property
    def published(self) -> dict[Path, list[Path]]:
        return {self.marker: self.results}

    @cached_property
    def test_blocks(self) -> list[Path]:
        size = int(costs.job_seconds(None, self.on_cluster) / self._test_seconds) + 1
        if self.options.test == "pimp":
            size = self.variables  # its refits serve every variable at once
        return [self.test_block(block) for block in self.test_ranges(self.variables, size)]

    def orders_for(self, stage: str) -> Callable[[Any], str]:
        return lambda wildcards: self._stage_orders(stage, wildcards)

    def _stage_orders(self, stage: str, wildcards: Any) -> str:
        # A queued job reads the config again, and must not store new settings under an old key.
        if wildcards.key != self.key(stage):
            raise InputError("The table or settings changed while this job waited. Run it again.")
        block = {name: int(value) for name, value in wildcards.items() if name != "key"}
        return orders(STAGE_SOURCES, stage=stage, audit=self.as_data(stage), **block)

    def report_orders(self, _: Any) -> str:
        return orders(REPORT_SOURCES, audit=self.as_data("report"))

    def cost(self, stage: str, wildcards: Any) -> costs.Cost:
        forest = self._forest_cost(self.options.trees)
        seconds = 3 * forest.seconds * (1 + self.variables / self.options.trees)
        if stage == "predictions":
            seconds += _MOST_PREDICTION_SECONDS
        elif stage == "tests" and self.options.test == "pimp":
            seconds *= sizes.most_refits(self.options, self.variables)
        elif stage == "tests":
            # A variable near the threshold runs to the cap, so ask for more than is typical.
            seconds = 10 * (int(wildcards.stop) - int(wildcards.start)) * self._test_seconds
        return costs.Cost(seconds, 2 * forest.megabytes + self.variables**2 / 8e6)

    @property
    def threads(self) -> int:
        """For the stages that are one job each. Small ones do better side by side."""
        is_slow = self._forest_cost(self.options.trees).seconds > _WORTH_THREADS_SECONDS
        return _ALL_CORES if is_slow and not self.on_cluster else 1

    @property
    def _test_seconds(self) -> float:
        rows = min(self.shape.rows, sizes.MOST_TESTED_ROWS)
        seconds = _SECONDS_PER_SHUFFLED_ROW * rows * _TYPICAL_SHUFFLES
        if sizes.uses_refits(self.options, self.variables):
            refit = self._forest_cost(_TREES_PER_REFIT).seconds * rows / self.shape.rows
            seconds += _TYPICAL_REFITS * refit
        return seconds

    def _forest_cost(self, trees: int) -> costs.Cost:
        return costs.forest_cost(self.shape, "factor", Settings(trees))
