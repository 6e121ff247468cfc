"""Parquet files, with their own types."""

import base64
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from rfbias.errors import InputError
from rfbias.tables.containers import from_arrow
from rfbias.tables.dataset import check_size
from rfbias.tables.reading.limits import check_bytes
from rfbias.tables.reading.names import unique_names
from rfbias.tables.reading.typed import TypedSource, as_categories

_ROWS_AT_ONCE, _ROWS_WRITTEN_OUT_AT_ONCE = 2**16, 2**8


def read_parquet(path: Path) -> TypedSource:
    # Spark's timestamps are read as nanoseconds by default, which wrap around after 2262.
    with pq.ParquetFile(path, coerce_int96_timestamp_unit="us") as file:
        metadata = file.metadata
        check_size(metadata.num_rows, len(file.schema_arrow) - 1)
        groups = map(metadata.row_group, range(metadata.num_row_groups))
        check_bytes(sum(group.total_byte_size for group in groups))
        _check_unpacked_size(path, file)
        table = file.read()
    # pandas stores an unnamed index under this prefix; it is not one of the user's columns.
    kept = [at for at, name in enumerate(table.column_names) if not name.startswith("__index_lev")]
    if not kept:
        raise InputError("The file is empty.")
    names, renamings = unique_names([table.field(at).name for at in kept])
    arrays = [from_arrow(table.column(at)) for at in kept]
    # Only categories of text come back as such; the schema that was written knows the others.
    if stored := (metadata.metadata or {}).get(b"ARROW:schema"):
        written = pa.ipc.read_schema(pa.py_buffer(base64.b64decode(stored))).types
        for position, at in enumerate(kept):
            if pa.types.is_dictionary(written[at]) and not pa.types.is_dictionary(table[at].type):
                arrays[position] = as_categories(arrays[position], written[at].ordered)
    fact = "The file was read as Parquet, with its own column types (--categorical, --numeric)."
    return TypedSource(names, arrays, [fact, *renamings])


def _check_unpacked_size(path: Path, file: pq.ParquetFile) -> None:
    """The sizes that a file states count a repeated value once."""
    categories = {field.name for field in file.schema_arrow if pa.types.is_dictionary(field.type)}
    sizes, total = Counter[str](), 0
    for at in range(file.metadata.num_columns):
        if (name := file.schema.column(at).path) not in categories:
            for size in _sizes(path, file.metadata, at):
                sizes[name], total = sizes[name] + size, total + size
                check_bytes(total, sizes)


def _sizes(path: Path, metadata: pq.FileMetaData, at: int) -> Iterator[int]:
    column = metadata.schema.column(at)
    if column.physical_type != "BYTE_ARRAY" and not (column.length or column.max_repetition_level):
        return  # The limit on cells covers plain numbers.
    chunks = [metadata.row_group(group).column(at) for group in range(metadata.num_row_groups)]
    yield sum(chunk.num_values for chunk in chunks) * (column.length or 8)
    if column.physical_type != "BYTE_ARRAY":
        return
    # pyarrow cannot read a delta encoding as a dictionary.
    is_delta = any("DELTA" in encoding for chunk in chunks for encoding in chunk.encodings)
    as_dictionary = None if is_delta else [column.path]
    with pq.ParquetFile(path, metadata=metadata, read_dictionary=as_dictionary) as file:
        rows = _ROWS_WRITTEN_OUT_AT_ONCE if is_delta else _ROWS_AT_ONCE
        for batch in file.iter_batches(rows, columns=[column.path]):
            yield sum(map(_text_bytes, batch.columns))


def _text_bytes(array: pa.Array) -> int:
    if pa.types.is_dictionary(array.type):
        return pc.sum(pc.binary_length(array.dictionary).take(array.indices)).as_py() or 0
    if pa.types.is_struct(array.type):
        return sum(map(_text_bytes, array.flatten()))
    return _text_bytes(array.values) if array.type.num_fields else array.nbytes
