"""Every path, key and job of a study. The Snakefile imports this, so it stays light."""

import json
import math
import os
import re
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from rfbias.errors import InputError
from rfbias.forest.settings import ForestSettings
from rfbias.measures.needs import Cost, forest_cost, job_seconds
from rfbias.storage.blocks import cover, span_of
from rfbias.storage.keys import digest, key
from rfbias.storage.ownership import Ledger, Owner
from rfbias.storage.publishing import Publication
from rfbias.storage.watching import current_edition
from rfbias.studies.config import Cell, Study, parse_study
from rfbias.studies.designs.catalogue import DESIGNS, design_named, settings_of
from rfbias.studies.report.planned import LATEX_FILES, TABLE_FILES, plan_figures
from rfbias.validation import read_yaml

MOST_ROWS_PER_BLOCK = 1_000_000
_MB_PER_RESULT_ROW = 6e-4
_LONGER_JOBS = 5
"""For jobs that take seconds to start, as long as every core still gets two."""


@dataclass(frozen=True)
class StudyPlan:
    study: Study
    _editions: dict[str, str] = field(default_factory=dict, init=False)
    """Of users' code. Each is settled once, so that a plan agrees with itself."""

    @property
    def folder(self) -> Path:
        return Path("results", self.study.name)

    @cached_property
    def cells(self) -> dict[str, Cell]:
        """The distinct computations, by the name of their folder in the cache."""
        return {self._cache_name(cell): cell for cell in self.study.cells}

    @cached_property
    def _sharing(self) -> dict[str, tuple[str, ...]]:
        """For each cell, all that are read off the same forests, itself among them."""
        by_forest: dict[str, list[str]] = {}
        for name, cell in self.cells.items():
            forest = digest(_fit_orders(cell) | {"method": ""})
            by_forest.setdefault(forest if cell.method.shares_forest else name, []).append(name)
        return {name: tuple(names) for names in by_forest.values() for name in names}

    def blocks(self, on_cluster: bool = False, is_forced: bool = False) -> list[Path]:
        """The outputs of the jobs. A job also fills the same seeds of cells that share its forests.

        So of their blocks for the same seeds only the last written is named, before the job and
        after it: Snakemake would run `aggregate` again if its inputs changed.
        """
        seconds, blocks = job_seconds(self.study.job_seconds, on_cluster), []
        for names in dict.fromkeys(self._sharing.values()):
            by_time = int(seconds / self._seed_cost(names[0]).seconds)
            if not (on_cluster or self.study.job_seconds) and _loads_libraries(
                self.cells[names[0]]
            ):
                fits = self.study.seeds * len(self.cells) // (2 * (os.process_cpu_count() or 1))
                by_time = max(by_time, min(_LONGER_JOBS * by_time, fits))
            by_memory = MOST_ROWS_PER_BLOCK // self._rows_per_seed(names[0])
            size = self.study.block_size or max(min(by_time, by_memory), 1)
            by_span: dict[range, list[Path]] = {}
            for name in names:
                coming = [span for span, own in by_span.items() if not all(map(Path.exists, own))]
                for path in cover(self.folder / "cache" / name, self.study.seeds, size, coming):
                    by_span.setdefault(span_of(path), []).append(path)
            for paths in by_span.values():
                blocks += paths if is_forced else [max(paths, key=_time_written)]
        return blocks

    def fit_orders(self, name: str) -> dict[str, Any]:
        orders = _fit_orders(self._cell(name))
        others = (other for other in self._sharing[name] if other != name)
        return orders | {"sharing": {other: self.cells[other].method.function for other in others}}

    def fit_cost(self, name: str, seeds: int) -> Cost:
        one, rows = self._seed_cost(name), seeds * self._rows_per_seed(name)
        return Cost(one.seconds * seeds, one.megabytes + rows * _MB_PER_RESULT_ROW)

    @cached_property
    def explain_orders(self) -> dict[str, Any]:
        levels = [count for cell in self.cells.values() for count in cell.size.levels]
        step = "rfbias.studies.root_gain:explain_bias"
        return {"step": step, "min_levels": min(levels), "max_levels": max(levels)}

    @cached_property
    def root_gains(self) -> list[Path]:
        """One block, or none for a design without the figure that explains the bias."""
        if not design_named(self.study.design).needs_root_gains:
            return []
        return cover(
            self.folder / "cache" / f"root-gains-{key(self.explain_orders, 'numpy')}", 1, 1
        )

    @cached_property
    def tables(self) -> Publication:
        orders = {
            "step": "rfbias.studies.aggregate:aggregate",
            "names": TABLE_FILES,
            "settings": {k: v for k, v in self.study.recorded_settings.items() if k != "plot"},
            "cells": [(self._cache_name(c), c.labels, self._reading(c)) for c in self.study.cells],
            "skipped": [cell.labels | {"verdict": "skipped"} for cell in self.study.skipped],
        }
        return Publication(self.folder, "tables", orders)

    @cached_property
    def report(self) -> Publication:
        figures = [f"figures/{name}" for name in plan_figures(self.study)]
        orders = {
            "step": "rfbias.studies.publish:publish",
            "names": [
                *figures,
                *LATEX_FILES,
                "report.html",
                *["config.yaml"] * (not self._has_users_config()),
            ],
            "settings": self.study.recorded_settings,
            "root_gains": self.root_gains[0].parent.name if self.root_gains else "",
        }
        return Publication(self.folder, "report", orders, self.tables.marker.name)

    @property
    def publications(self) -> list[Publication]:
        return [self.tables, self.report]

    def check_folder(self) -> None:
        due = [name for each in self.publications if not each.is_done for name in each.names]
        Ledger.of(self.folder).check(Owner(), due, self.study.overwrite)

    def _reading(self, cell: Cell) -> dict[str, bool]:
        """How its values are scored, which changes no fit."""
        method = cell.method
        return {
            "is_test": method.is_test,
            "asks_adding": method.question == "adds",
            "is_estimator": bool(method.source) or cell.importance in self.study.estimators,
        }

    def _has_users_config(self) -> bool:
        """One that describes this very study stands in for ours."""
        if Ledger.of(self.folder).is_foreign("config.yaml"):
            with suppress(InputError):
                theirs = parse_study({}, read_yaml(self.folder / "config.yaml"))
                return theirs.recorded_settings == self.study.recorded_settings
        return False

    def _cache_name(self, cell: Cell) -> str:
        """Named by all that fixes the values: a change refits, and changing back does not."""
        label = re.sub(r"[^\w.]", ".", cell.importance, flags=re.ASCII)[:100]
        name = f"{cell.encoding}-{label}-{key(_fit_orders(cell), *cell.method.libraries)}"
        if _is_watched(cell) and name not in self._editions:
            self._editions[name] = current_edition(self.folder / "cache" / name).name
        return self._editions.get(name, name)

    def _cell(self, name: str) -> Cell:
        # A queued job reads the config again, and must not store new settings under an old key.
        if name not in self.cells:
            raise InputError(
                "The config, a method or rfbias changed while this job waited. Run it again."
            )
        return self.cells[name]

    def _rows_per_seed(self, name: str) -> int:
        return len(self._cell(name).size.levels) * len(self._sharing[name])

    def _seed_cost(self, name: str) -> Cost:
        cell = self._cell(name)
        size, settings = cell.size, ForestSettings(**cell.forest)
        growing = len(self._sharing[name]) - 1
        cost = sum(self.cells[each].method.cost for each in self._sharing[name]) - growing
        method = replace(cell.method, cost=cost)
        return forest_cost(size, cell.encoding, settings, self.study.threads, method)


def _time_written(block: Path) -> float:
    return block.stat().st_mtime_ns if block.exists() else math.inf


def _loads_libraries(cell: Cell) -> bool:
    return cell.method.is_outside or _is_watched(cell)


def _is_watched(cell: Cell) -> bool:
    return bool(cell.method.source) or cell.design["design"] not in DESIGNS


def _fit_orders(cell: Cell) -> dict[str, Any]:
    parameters, method = settings_of(cell.design), cell.method
    design = type(parameters)
    outside = {"settings": cell.method_settings, "source": method.source, "files": method.files}
    orders = {
        "step": "rfbias.studies.fit:fit_block",
        "design": f"{design.__module__}:{design.__name__}",
        "parameters": parameters.model_dump(),
        "method": cell.method.function,
        "forest": {name: cell.forest[name] for name in cell.method.reads},
        "encoding": cell.encoding,
        "data": cell.data,
        "is_test": method.is_test,
        "is_watched": _is_watched(cell),
        "outside": outside if cell.method.is_outside else {},
    }
    # Sorted throughout, as its key is: the order of a config's lines must not reach a job.
    return json.loads(json.dumps(orders, sort_keys=True))
