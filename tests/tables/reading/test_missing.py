"""Missing codes, found or declared, and row names, in every kind of source."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from rfbias.audits.config import parse_arguments
from rfbias.errors import InputError
from rfbias.tables.frames import to_dataset
from rfbias.tables.options import ReadingOptions
from rfbias.tables.reading import read_table
from rfbias.tables.reading.frame import table_from_frame
from rfbias.tables.reading.missing_codes import find_codes

ROWS = 200
RNG = np.random.default_rng(0)
NORMAL = RNG.normal(size=ROWS).round(2)
AGES = RNG.integers(18, 96, ROWS)
SCALE = RNG.integers(1, 6, ROWS)
SKEWED = RNG.lognormal(5, 1.2, ROWS).round()


@pytest.fixture(params=["csv", "parquet", "frame"])
def read(request, tmp_path):
    def read(columns, **options):
        frame = pd.DataFrame({"y": NORMAL, **columns, "other": SCALE})
        options = ReadingOptions(target="y", **options)
        if request.param == "frame":
            return table_from_frame(frame.drop(columns="y"), frame["y"], options)
        getattr(frame, f"to_{request.param}")(tmp_path / "table", index=False)
        return read_table(tmp_path / "table", options)

    return read


def starting_with(first, values):
    return np.concatenate([first, values[len(first) :]])


@pytest.mark.parametrize(
    ("codes", "values"),
    [
        ([-999] * 2, NORMAL),
        ([999] * 5, AGES),
        ([99] * 5, SCALE),
        ([99] * 5, SCALE % 2),
        ([-9] * 5, SCALE),
        ([-99] * 5, SKEWED),
        ([-200] * 180, SKEWED),
        ([9999] * 5, AGES),
        ([-999, -999, -99, -99, 997, 998, 999, 999], AGES),
        ([12345] * 9, NORMAL),
        (np.float32([-999.9] * 4), np.float32(NORMAL)),
    ],
)
def test_codes_in_a_predictor_are_missing_unless_declared_real(read, codes, values):
    columns = {"x": starting_with(codes, values)}
    table = read(columns)
    assert_array_equal(np.isnan(table.dataset.values[0]), np.arange(ROWS) < len(codes))
    assert f"--not-missing x={codes[0]:g}" in table.columns[0].note
    assert read(columns, not_missing={"x": [f"{code:g}" for code in codes]}).columns[0].missing == 0


@pytest.mark.parametrize(
    ("first", "values"),
    [
        ([99] * 5, AGES),
        ([0] * 150, AGES + 1000),
        ([0] * 150, SKEWED),
        ([9999] * 5, SKEWED),
        ([9] * 5, SCALE),
        ([-1] * 50, SCALE % 2),
        ([99] * 50, SCALE * 0),
        ([1000] * 50, 10 ** (SCALE % 3)),
        ([-100] * 50, 100 * (SCALE % 2)),
        ([999], NORMAL),
        ([5000] * 20, AGES),
        ([8760] * 20, NORMAL),
    ],
)
def test_real_values_stay_data(read, first, values):
    assert read({"x": starting_with(first, values)}).columns[0].missing == 0


def heavy_tails(rows):
    rng = np.random.default_rng(0)
    for _ in range(400):
        for tail in (
            rng.lognormal(0, rng.uniform(1, 3), rows),
            rng.pareto(rng.uniform(0.7, 3), rows),
            rng.standard_t(rng.uniform(1, 3), rows),
        ):
            is_present = rng.random(rows) < rng.choice([0.3, 1])
            yield np.round(tail * 10 ** rng.uniform(0, 3) * is_present)


@pytest.mark.slow
@pytest.mark.parametrize("rows", [50, 300, 3000])
def test_heavy_tails_stay_data_also_when_mostly_zero(rows):
    assert not any(find_codes(values, ReadingOptions()) for values in heavy_tails(rows))


@pytest.mark.slow
@pytest.mark.parametrize(("rows", "share"), [(50, 0.01), (300, 0.001), (3000, 0)])
def test_a_top_coded_tail_is_mistaken_only_when_chance_leaves_a_wide_gap(rows, share):
    """A small sample can hold 0 to 58 and then 999 twice, just as a column with a code does."""
    mistaken = [
        bool(find_codes(np.minimum(values, top), ReadingOptions()))
        for values in heavy_tails(rows)
        for top in (99, 999, 9999)
    ]
    assert np.mean(mistaken) <= share


def test_a_code_in_the_target_stops_until_it_is_settled(read):
    columns = {"y": starting_with([-999] * 7, NORMAL)}
    with pytest.raises(InputError, match=r"-999 in 7 rows.*--missing y=-999.*--not-missing y=-999"):
        read(columns)
    assert read(columns, missing=["y=-999"]).rows_without_target == 7
    assert read(columns, not_missing=["-999"]).dataset.target.values.min() == -999


@pytest.mark.parametrize(
    ("first", "values", "codes"),
    [
        ([7, 7, 9], SCALE % 4, "7, 9"),
        ([9], SCALE % 2, "9"),
        ([8] * 20, SCALE, "8"),
        ([77, 99], AGES % 11, "77, 99"),
        ([4, 4, 4, 5, 7, 9], SCALE % 4, ""),
        ([8] * 40, SCALE + 2, ""),
        ([8], AGES % 7, ""),
        ([9] * 100, SCALE, ""),
    ],
)
def test_refusals_after_a_targets_scale_stop_but_a_counts_tail_does_not(read, first, values, codes):
    columns = {"y": starting_with(first, values)}
    if codes:
        with pytest.raises(InputError, match=f"is {codes} in {len(first)} row"):
            read(columns)
    assert read(columns, not_missing=codes.split(", ") if codes else []).dataset.rows == ROWS


def test_a_target_of_presences_alone_says_how_to_keep_its_empty_rows(read):
    columns = {"y": np.where(np.arange(ROWS) % 4, np.nan, 1)}
    with pytest.raises(InputError, match=r"one class.*empty in 150 rows.*--not-missing 'y='"):
        read(columns)
    table = read(columns, not_missing=["y="])
    assert table.class_labels == ("1", "(empty)")
    assert np.bincount(table.dataset.target.labels).tolist() == [50, 150]


def test_importance_trusts_its_input():
    x = starting_with([-999] * 7, NORMAL)
    assert_array_equal(to_dataset(x[:, None], x).values[0], x)


@pytest.mark.parametrize(
    ("options", "missing"),
    [
        ({"missing": ["2"]}, [50, 50, 0]),
        ({"missing": ["A=2"]}, [50, 0, 0]),
        ({"missing": ["a=b=2"]}, [0, 50, 0]),
        ({"missing": {"a": [2, 3], "a=b": 1}}, [100, 50, 0]),
        ({"missing": ["2"], "not_missing": ["a=2"]}, [0, 50, 0]),
        ({"missing": ["<=5"]}, [0, 0, 50]),
        ({"missing": ["c=<=5", "c=k=v"]}, [0, 0, 100]),
        ({"missing": ["*=k=v"]}, [0, 0, 50]),
    ],
)
def test_a_missing_value_applies_to_the_column_it_names(read, options, missing):
    columns = {"a": [1, 2, 3, 4] * 50, "a=b": [1, 2, 3, 4] * 50, "c": ["<=5", "k=v", "u", "w"] * 50}
    table = read(columns | {"y": NORMAL + 0.001}, **options)
    assert [column.missing for column in table.columns[:3]] == missing


def test_a_mapping_passes_through_the_settings():
    reading = parse_arguments({"missing": {"a": [1, 2]}, "not_missing": ["NA", {"b": 9}]})
    assert (reading.missing, reading.not_missing) == (["a=1", "a=2"], ["NA", "b=9"])


@pytest.mark.parametrize("option", ["missing", "not_missing"])
def test_a_mistyped_column_is_refused(read, option):
    with pytest.raises(InputError, match=r"no column 'othr'.*Did you mean 'other'"):
        read({}, **{option: ["othr=2"]})


@pytest.mark.parametrize(
    ("name", "values", "is_left_out"),
    [
        ("Unnamed: 0", RNG.permutation(5000)[:ROWS], True),
        ("Unnamed: 0", np.arange(ROWS) % 100, True),
        ("...1", np.arange(ROWS) + 1, True),
        ("X", np.arange(ROWS) * 2 + 1, True),
        ("index", RNG.permutation(ROWS), True),
        ("X", NORMAL, False),
        ("index", AGES, False),
        ("Unnamed: 0", SCALE, False),
        ("day", np.arange(ROWS), False),
    ],
)
def test_row_names_are_left_out_unless_asked_for(read, name, values, is_left_out):
    assert read({name: values}).columns[0].left_out.startswith("Row names") == is_left_out
    assert name in read({name: values}, numeric=[name]).dataset.names
