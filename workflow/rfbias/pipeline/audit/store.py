"""Where an audit keeps each stage, named by all that fixes its values."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from rfbias.config.audit import AnalysisOptions
from rfbias.data.options import ReadingOptions
from rfbias.fingerprint import digest, source_digest
from rfbias.pipeline.audit.source import READING_SOURCES, TableSource
from rfbias.pipeline.cache import block_path, cover, discard_if_cut_short
from rfbias.pipeline.ownership import Job
from rfbias.pipeline.publishing import marker_path
from rfbias.pipeline.versions import version

_COMPUTING_SOURCES = ("forest", "measures", "streams.py", "analysis")
STAGE_SOURCES = (*READING_SOURCES, *_COMPUTING_SOURCES, "pipeline/audit", "pipeline/blocks.py")
REPORT_SOURCES = (*STAGE_SOURCES, "config", "pipeline", "report", "__init__.py")
RESULT_FILES = ("variables.parquet", "variables.csv", "report.html")

_ALL_OPTIONS = set(AnalysisOptions.model_fields)
_OPTIONS_OF_STAGE = {
    "sets": {"seed", "together"},
    "gini": {"seed", "trees"},
    "scores": {"seed", "together", "trees"},
}


@dataclass(frozen=True)
class AuditStore:
    folder: Path
    source: TableSource
    options: AnalysisOptions

    def as_data(self, stage: str) -> dict[str, Any]:
        """What a job needs to rebuild this, with only the options that its stage reads."""
        return {
            "folder": self.folder,
            "file": self.source.file,
            "checksum": self.source.checksum,
            "reading": self.source.options.model_dump(),
            "options": self._options_of(stage),
        }

    @staticmethod
    def from_data(data: dict[str, Any]) -> "AuditStore":
        folder, reading = Path(data["folder"]), ReadingOptions(**data["reading"])
        source = TableSource(Path(data["file"]), data["checksum"], reading, folder / "cache")
        return AuditStore(folder, source, AnalysisOptions(**data["options"]))

    def job(self, target: str) -> Job:
        file = self.source.file
        place = digest(os.path.relpath(file.resolve(), self.folder.resolve()))
        return Job(file.name, target, self.source.options.sheet, self.source.checksum, place)

    def key(self, stage: str) -> str:
        code = [source_digest(*STAGE_SOURCES), version("numpy")]
        return digest([self.source.key, self._options_of(stage), code])

    def stage(self, name: str) -> Path:
        path = self.source.cache / f"{name}-{self.key(name)}.parquet"
        discard_if_cut_short(path)
        return path

    def test_block(self, variables: range) -> Path:
        return block_path(self._tests_folder, variables)

    def test_ranges(self, variables: int, block_size: int) -> list[range]:
        return cover(self._tests_folder, variables, block_size)

    @property
    def results(self) -> list[Path]:
        return [self.folder / name for name in RESULT_FILES]

    @property
    def marker(self) -> Path:
        content = [self.key("report"), self.source.file.name, source_digest(*REPORT_SOURCES)]
        return marker_path(self.folder, "report", digest(content))

    @property
    def _tests_folder(self) -> Path:
        return self.source.cache / f"tests-{self.key('tests')}"

    def _options_of(self, stage: str) -> dict[str, Any]:
        return self.options.model_dump(include=_OPTIONS_OF_STAGE.get(stage, _ALL_OPTIONS))
