"""What frames of every library, and Parquet files, keep of their names and types."""

from datetime import date, datetime, time

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from rfbias.errors import InputError
from rfbias.tables.frames import to_dataset
from rfbias.tables.options import ReadingOptions
from rfbias.tables.reading import read_table
from rfbias.tables.reading.frame import table_from_frame

NAN = np.nan
ROWS = np.arange(40)
Y = ROWS % 2
ARRAY = np.column_stack([ROWS % 3, ROWS % 4, ROWS % 5])
LAST_DAY = date(9999, 12, 31).toordinal() - date(1970, 1, 1).toordinal()


@pytest.fixture(params=["parquet", "arrow", "pandas on arrow", "polars"])
def read(request, tmp_path):
    def read(values, name="x", **options):
        table = pa.table({name: values, "other": ROWS % 3})
        options = ReadingOptions(target="y", **options)
        if request.param == "parquet":
            pq.write_table(table.append_column("y", pa.array(Y)), tmp_path / "table")
            return read_table(tmp_path / "table", options)
        if request.param == "pandas on arrow":
            table = table.to_pandas(types_mapper=pd.ArrowDtype)
        return table_from_frame(
            pl.DataFrame(table) if request.param == "polars" else table, Y, options
        )

    return read


@pytest.mark.parametrize(
    ("values", "numbers"),
    [
        ([f"{row / 4}" for row in ROWS], ROWS / 4),
        ([f"{row},5" for row in ROWS], ROWS + 0.5),
        ([str(row**2) for row in ROWS], ROWS**2),
        ([f"1970-01-{row % 20 + 1:02}" for row in ROWS], ROWS % 20),
        ([f"10:{row:02}" for row in ROWS], 10 + ROWS / 60),
        ([None, *(time(10, row) for row in ROWS[1:])], [NAN, *(10 + ROWS[1:] / 60)]),
        ([date(9999, 12, 31), None] * 20, [LAST_DAY, NAN] * 20),
        ([datetime(9999, 12, 31), None] * 20, [LAST_DAY, NAN] * 20),
    ],
)
def test_measurements_are_numeric_however_they_are_stored(read, values, numbers):
    dataset = read(values).dataset
    assert (dataset.names[0], dataset.kinds[0]) == ("x", "numeric")
    assert_allclose(dataset.values[0], numbers)


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("x", [f"{row**2:05}" for row in ROWS]),
        ("x", [str(10115 + 997 * row) for row in ROWS]),
        ("x", [str(90 + row) for row in ROWS]),
        ("x", ["1", "2"] * 20),
        ("x", [f"P{row}" for row in ROWS]),
        ("patient_id", [str(row**2) for row in ROWS]),
    ],
)
def test_codes_held_as_text_are_not_measurements(read, name, values):
    assert read(values, name).columns[0].kind == "categorical"


def test_long_integers_stay_distinct(read):
    ids = [2**60 + int(row) // 2 for row in ROWS]
    assert_array_equal(read(ids, group="x").dataset.groups, ROWS // 2)
    assert read([None, *ids[1:]]).columns[0].levels == 20
    for groups in (ids, np.array(ids), pd.Series(ids, dtype="UInt64"), pl.Series(ids)):
        table = table_from_frame(ARRAY, Y, ReadingOptions(), groups)
        assert_array_equal(table.dataset.groups, ROWS // 2)


@pytest.mark.parametrize("ordered", [False, True])
def test_parquet_keeps_categories_of_integers(tmp_path, ordered):
    x = pd.Categorical([10, 2, None, 7] * 10, ordered=ordered)
    pd.DataFrame({"x": x, "y": Y}).to_parquet(tmp_path / "table")
    column = read_table(tmp_path / "table", ReadingOptions(target="y")).columns[0]
    assert column.kind == ("ordered" if ordered else "categorical")
    assert column.labels == ("2", "7", "10")


def test_spark_timestamps_do_not_wrap_around(tmp_path):
    table = pa.table({"x": [datetime(9999, 12, 31), datetime(1970, 1, 2)] * 20, "y": Y})
    pq.write_table(table, tmp_path / "table", use_deprecated_int96_timestamps=True)
    dataset = read_table(tmp_path / "table", ReadingOptions(target="y")).dataset
    assert_array_equal(dataset.values[0, :2], [LAST_DAY, 1])


@pytest.mark.parametrize("convert", [lambda data: data, lambda data: data.to_arrow()])
def test_polars_and_arrow_keep_names_and_types(convert):
    X = pl.DataFrame(
        {
            "count": [1, None, 3],
            "word": ["b", "a", None],
            "site": pl.Series(["u", None, "u"], dtype=pl.Categorical),
            "size": pl.Series(["high", "low", None], dtype=pl.Enum(["low", "high"])),
        }
    )
    dataset = to_dataset(convert(X), convert(pl.Series(["1", "2", "3"])))
    assert dataset.names == ("count", "word", "site", "size")
    assert dataset.kinds == ("numeric", "categorical", "categorical", "ordered")
    assert_array_equal(dataset.values, [[1, NAN, 3], [1, 0, NAN], [0, NAN, 0], [1, 0, NAN]])
    assert dataset.target.classes == 3


def test_a_polars_series_names_the_target_and_the_groups():
    table = table_from_frame(ARRAY, pl.Series("ill", Y), ReadingOptions(), pl.Series("site", ROWS))
    assert (table.target_name, table.group_names) == ("ill", ("site",))


@pytest.mark.parametrize("dtype", [int, float, bool, str, "datetime64[D]"])
def test_masked_values_are_missing(dtype):
    X = np.ma.array(ARRAY.astype(dtype), mask=ARRAY == 2)
    assert_array_equal(np.isnan(to_dataset(X, Y).values.T), ARRAY == 2)
    masked = np.ma.array(Y.astype(dtype), mask=ROWS < 3)
    assert table_from_frame(ARRAY, masked, ReadingOptions()).rows_without_target == 3
    with pytest.raises(InputError, match="missing in 3 rows"):
        table_from_frame(ARRAY, Y, ReadingOptions(), masked)


def test_indexes_that_partly_match_are_not_paired_by_position():
    X, shifted = pd.DataFrame(ARRAY), pd.Series(Y, index=ROWS + 5)
    with pytest.raises(InputError, match="y shares only 35 of its 40 index labels with X"):
        to_dataset(X, shifted)
    for predictors, y in ((X, Y), (ARRAY, pd.Series(Y))):
        with pytest.raises(InputError, match="groups shares only 35"):
            table_from_frame(predictors, y, ReadingOptions(), shifted)


@pytest.mark.parametrize(
    "options",
    [
        {"drop": [1]},
        {"categorical": [1]},
        {"numeric": [1]},
        {"group": 1},
        {"ordered": {1: [0, 1]}},
        {"missing": {1: 0}},
    ],
)
def test_a_number_never_means_a_position_among_numbered_columns(options):
    with pytest.raises(InputError, match="'x0', 'x1'"):
        table_from_frame(ARRAY, Y, ReadingOptions(**options))
    with pytest.raises(InputError, match="'10', '20'"):
        table_from_frame(pd.DataFrame(ARRAY, columns=[10, 20, 30]), Y, ReadingOptions(**options))


def test_a_number_means_the_integer_label():
    table = table_from_frame(pd.DataFrame(ARRAY), Y, ReadingOptions(drop=[1]))
    assert table.dataset.names == ("0", "2")
