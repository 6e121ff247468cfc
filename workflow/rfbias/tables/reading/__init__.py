"""A user's file or DataFrame as a Table.

files -> delimited, workbook -> layout, grid -> columns (numbers, dates, missing) -> assemble
files -> statistical, r_files, arff_files -> labels -> typed ---------------------> assemble
Parquet, DataFrame ----------------------------------> typed ---------------------> assemble
"""

from pathlib import Path

from rfbias.errors import InputError
from rfbias.tables.options import ReadingOptions
from rfbias.tables.reading.assemble import assemble
from rfbias.tables.reading.files import open_source
from rfbias.tables.reading.frame import table_from_frame
from rfbias.tables.reading.grid import Grid
from rfbias.tables.reading.joining import column_text, join
from rfbias.tables.reading.names import find_column, fold, samples_in_columns
from rfbias.tables.reading.source import Source
from rfbias.tables.reading.typed import TypedSource
from rfbias.tables.table import Table

__all__ = ["read_table", "table_from_frame"]


def read_table(path: str | Path, options: ReadingOptions) -> Table:
    main = open_source(Path(path), options)
    source: Source = join(main, Path(options.join), options) if options.join else main
    try:
        target = find_column(options.target, source.names, "--target")
    except InputError:
        if options.target and not options.transpose and _names_a_row(options.target, main):
            raise samples_in_columns(options.target) from None
        raise
    return assemble(source, target, options)


def _names_a_row(target: str, source: Grid | TypedSource) -> bool:
    return list(map(fold, column_text(source, 0))).count(fold(target)) == 1
