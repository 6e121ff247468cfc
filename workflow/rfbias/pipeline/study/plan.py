"""Every path, key and job of a study. The Snakefile imports this, so it stays light."""

import json
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from rfbias.config.study import Cell, Study, parse_study
from rfbias.config.validation import read_yaml
from rfbias.data.designs import shape
from rfbias.errors import InputError
from rfbias.fingerprint import digest, source_digest
from rfbias.forest.settings import Settings
from rfbias.measures.catalogue import MEASURES, TESTS
from rfbias.pipeline import costs
from rfbias.pipeline.cache import block_path, cover, discard_if_cut_short
from rfbias.pipeline.job import orders
from rfbias.pipeline.ownership import Job, Ledger
from rfbias.pipeline.publishing import check_folder, marker_path
from rfbias.pipeline.versions import version
from rfbias.report.study.plan import figure_names

_SHARED_SOURCES = ("data/dataset.py", "forest", "streams.py", "pipeline/blocks.py")
FIT_SOURCES = (*_SHARED_SOURCES, "data/designs", "measures", "pipeline/study/fit.py")
EXPLAIN_SOURCES = (*_SHARED_SOURCES, "analysis/root_gain.py")
TABLE_SOURCES = (*FIT_SOURCES, "analysis", "config", "pipeline")
REPORT_SOURCES = (*TABLE_SOURCES, "report", "phrases.py", "__init__.py")

MOST_ROWS_PER_BLOCK = 1_000_000
_MB_PER_RESULT_ROW = 2e-4
_SCHEDULING = ("overwrite", "threads", "block_size", "job_seconds")


@dataclass(frozen=True)
class StudyPlan:
    study: Study
    on_cluster: bool = False

    @property
    def folder(self) -> Path:
        return Path("results", self.study.name)

    @cached_property
    def cells(self) -> dict[str, Cell]:
        """The distinct computations, by the name of their folder in the cache."""
        return {self.cache_name(cell): cell for cell in self.study.cells}

    def cache_name(self, cell: Cell) -> str:
        """Named by all that fixes the values: a change refits, and changing back does not."""
        libraries = ["numpy", "scikit-learn"] if cell.forest["engine"] == "sklearn" else ["numpy"]
        key = digest([_task(cell), source_digest(*FIT_SOURCES), list(map(version, libraries))])
        return f"{cell.encoding}-{cell.importance}-{key}"

    def blocks_of(self, name: str) -> list[Path]:
        folder, cell = self.folder / "cache" / name, self.cells[name]
        seconds = costs.job_seconds(self.study.job_seconds, self.on_cluster)
        by_time = int(seconds / self._seed_cost(name).seconds)
        by_memory = MOST_ROWS_PER_BLOCK // len(shape(cell.design).levels)
        size = self.study.block_size or max(min(by_time, by_memory), 1)
        return [block_path(folder, seeds) for seeds in cover(folder, self.study.seeds, size)]

    @cached_property
    def blocks(self) -> list[Path]:
        return [path for name in self.cells for path in self.blocks_of(name)]

    def fit_orders(self, wildcards: Any) -> str:
        seeds = _seeds(wildcards)
        output = block_path(self.folder / "cache" / wildcards.cell, seeds)
        task = _task(self._cell(wildcards.cell))
        return orders(FIT_SOURCES, output=output, start=seeds.start, stop=seeds.stop, **task)

    def fit_cost(self, wildcards: Any) -> costs.Cost:
        one, seeds = self._seed_cost(wildcards.cell), len(_seeds(wildcards))
        rows = seeds * len(shape(self._cell(wildcards.cell).design).levels)
        return costs.Cost(one.seconds * seeds, one.megabytes + rows * _MB_PER_RESULT_ROW)

    @cached_property
    def root_gains(self) -> list[Path]:
        """One file, or none for a design without the figure that explains the bias."""
        if self.study.design != "levels":
            return []
        key = digest([self._level_range, source_digest(*EXPLAIN_SOURCES), version("numpy")])
        path = self.folder / "cache" / f"root-gains-{key}.parquet"
        discard_if_cut_short(path)
        return [path]

    def explain_orders(self, _: Any) -> str:
        return orders(EXPLAIN_SOURCES, output=self.root_gains[0], level_range=self._level_range)

    @property
    def tables(self) -> list[Path]:
        names = ("importances.parquet", "summary.csv", "scorecard.csv")
        return [self.folder / name for name in names]

    @property
    def table_settings(self) -> dict[str, Any]:
        return {key: value for key, value in self.report_settings.items() if key != "plot"}

    @cached_property
    def tables_marker(self) -> Path:
        # The order of a config's keys is the order of its axes, so it belongs in the key.
        content = [self.table_settings, self.study.axes, list(self.cells)]
        return marker_path(self.folder, "tables", digest([content, source_digest(*TABLE_SOURCES)]))

    def aggregate_orders(self, _: Any) -> str:
        return orders(TABLE_SOURCES, settings=self.table_settings, marker=self.tables_marker)

    @cached_property
    def figures(self) -> list[Path]:
        return [self.folder / "figures" / name for name in figure_names(self.study)]

    @cached_property
    def pages(self) -> list[Path]:
        """A config of the user's own that describes this study stands in for ours."""
        page, config = self.folder / "report.html", self.folder / "config.yaml"
        if Ledger.of(self.folder).is_foreign(config.name):
            with suppress(InputError):
                if (
                    StudyPlan(parse_study({}, read_yaml(config))).report_settings
                    == self.report_settings
                ):
                    return [page]
        return [page, config]

    def check_folder(self) -> None:
        due = [p for marker, paths in self.published.items() if not marker.exists() for p in paths]
        check_folder(self.folder, Job(), due, self.study.overwrite)

    @property
    def report_settings(self) -> dict[str, Any]:
        return {key: value for key, value in self.study.settings.items() if key not in _SCHEDULING}

    @cached_property
    def report_marker(self) -> Path:
        content = [self.tables_marker.name, self.report_settings, source_digest(*REPORT_SOURCES)]
        return marker_path(self.folder, "report", digest(content))

    def report_orders(self, _: Any) -> str:
        return orders(REPORT_SOURCES, settings=self.report_settings, marker=self.report_marker)

    @property
    def published(self) -> dict[Path, list[Path]]:
        """The workflow's targets: each marker, with the results that it stands for."""
        return {self.tables_marker: self.tables, self.report_marker: [*self.figures, *self.pages]}

    @property
    def _level_range(self) -> tuple[int, int]:
        designs = [cell.design for cell in self.study.cells]
        return min(d["min_levels"] for d in designs), max(d["max_levels"] for d in designs)

    def _cell(self, name: str) -> Cell:
        # A queued job reads the config again, and must not store new settings under an old key.
        if name not in self.cells:
            raise InputError("The config or rfbias changed while this job waited. Run it again.")
        return self.cells[name]

    def _seed_cost(self, name: str) -> costs.Cost:
        cell = self._cell(name)
        forest = dict(cell.forest)
        engine = forest.pop("engine")
        one = costs.forest_cost(
            shape(cell.design), cell.encoding, Settings(**forest), self.study.threads, engine
        )
        return costs.Cost(one.seconds * (MEASURES | TESTS)[cell.importance].cost, one.megabytes)


def _task(cell: Cell) -> dict[str, Any]:
    """Sorted throughout, as its key is: the order of a config's lines must not reach a job."""
    task = {name: getattr(cell, name) for name in ("design", "forest", "encoding", "importance")}
    return json.loads(json.dumps(task, sort_keys=True))


def _seeds(wildcards: Any) -> range:
    return range(int(wildcards.start), int(wildcards.stop))
