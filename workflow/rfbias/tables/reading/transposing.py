"""Tables that have their samples in columns and their variables in rows."""

import numpy as np
import pandas as pd
import pyarrow as pa

from rfbias.errors import InputError
from rfbias.phrases import listed
from rfbias.tables.dataset import check_size
from rfbias.tables.reading.names import unique_names
from rfbias.tables.reading.texts import matches
from rfbias.tables.reading.typed import TypedSource

_FACT = "Each column was read as a sample, and each row as a variable (--transpose)."
_NUMBER = r"[-+]?[.,]?\d[-+\d.,eE]*"


def transposed_text(
    header: list[str], columns: list[pa.ChunkedArray], facts: list[str]
) -> tuple[list[str], list[pa.ChunkedArray], list[int]]:
    """The new header and columns, and which of the old columns each row is."""
    check_size(len(columns) - 1, len(columns[0]) - 1)
    cells = [column.combine_chunks() for column in columns]
    numeric = np.array([matches(column, _NUMBER).mean() for column in cells[1:]])
    # A taxonomy or a gene's description would put a word into every variable.
    is_note = (numeric == 0) & (np.median(numeric) > 0.5)
    samples = (np.flatnonzero(~is_note) + 1).tolist()
    facts.append(_FACT)
    if is_note.any():
        notes = [header[at + 1] or f"column{at + 2}" for at in np.flatnonzero(is_note)]
        facts.append(f"Skipped {listed(notes)}: unlike the samples, it holds no number.")
    names = cells[0].to_pylist()
    flat = pa.concat_arrays([cells[at].cast(pa.large_string()) for at in samples])
    starts = np.arange(len(samples)) * len(names)
    turned = [flat.take(starts + row) for row in range(len(names))]
    if any(header):
        names.insert(0, header[0])
        turned.insert(0, pa.array([header[at] for at in samples]))
    return names, [pa.chunked_array([column.cast(pa.string())]) for column in turned], samples


def transposed_source(source: TypedSource) -> TypedSource:
    """The first column names the variables."""
    check_size(len(source.names) - 1, source.rows - 1)
    variables = pd.Series(source.arrays[0])
    if variables.dtype.kind != "O" or len(source.names) < 2:
        raise InputError("--transpose needs the names of the variables in the first column.")
    turned = pd.DataFrame(dict(enumerate(source.arrays[1:]))).T.infer_objects()
    names, renamings = unique_names(["", *map(str, variables)])
    arrays = [pd.array(source.names[1:]), *(column.array for _, column in turned.items())]
    return TypedSource(names, arrays, [*source.facts, _FACT, *renamings], row_names=0)
