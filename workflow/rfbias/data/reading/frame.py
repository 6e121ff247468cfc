"""A DataFrame or array, with its target and groups, as a Table."""

from typing import Any

from rfbias.data.frames import as_frame, one_per_row
from rfbias.data.options import ReadingOptions
from rfbias.data.reading.assemble import assemble
from rfbias.data.reading.names import find_column, unique_names
from rfbias.data.reading.typed import TypedSource
from rfbias.data.table import Table


def table_from_frame(X: Any, y: Any, options: ReadingOptions, groups: Any = None) -> Table:
    """`groups` holds a subject or site for each row; `options.group` names a column of X."""
    frame = as_frame(X)
    arrays = [column.array for _, column in frame.items()]
    names = [str(name) for name in frame.columns]
    group = find_column(options.group, names, "--group") if options.group else None
    if groups is not None:
        group = len(arrays)
        arrays.append(one_per_row(groups, X, "groups"))
        names.append(_name_of(groups, "group"))
    arrays.append(one_per_row(y, X, "y"))
    names.append(_name_of(y, options.target or "y"))
    names, renamings = unique_names(names)
    source = TypedSource(names, arrays, ["Column types were taken from the data.", *renamings])
    return assemble(source, len(arrays) - 1, group, options)


def _name_of(values: Any, default: str) -> str:
    name = getattr(values, "name", None)
    return default if name is None else str(name)
