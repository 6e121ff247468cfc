"""Whole files and frames: formats, layouts, targets, groups and limits."""

import gzip

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from rfbias.errors import InputError
from rfbias.tables import dataset as dataset_module
from rfbias.tables.options import ReadingOptions
from rfbias.tables.reading import grid, limits, read_table, table_from_frame
from running import ROOT


def random_frame(seed=0, rows=40):
    rng = np.random.default_rng(seed)
    amount = rng.normal(0, 3000, rows).round(rng.integers(1, 3))
    return pd.DataFrame(
        {
            "town": rng.choice(["Köln", "Besançon", 'The "Old" Mill', "Ayr, N; S"], rows),
            "amount": np.where(rng.random(rows) < 0.1, np.nan, amount),
            "ratio": rng.uniform(1, 2, rows).round(3),
            "day": pd.Timestamp("2023-01-01") + pd.to_timedelta(rng.integers(700, size=rows), "D"),
            "site": np.arange(rows) % 8,
            "outcome": rng.choice(["ill", "well"], rows),
        }
    )


FRAME = random_frame()
LINES = FRAME.to_csv(index=False).splitlines()
HEADER, BODY = LINES[0], LINES[1:]


@pytest.fixture
def read(tmp_path):
    def read(content, **options):
        path = tmp_path / "table"
        if callable(content):
            with path.open("wb") as file:
                content(file)
        else:
            path.write_bytes(content if isinstance(content, bytes) else "\n".join(content).encode())
        return read_table(path, ReadingOptions(**{"target": "outcome", **options}))

    return read


def from_frame(frame, groups=None, **options):
    predictors = frame.drop(columns="outcome")
    return table_from_frame(predictors, frame["outcome"], ReadingOptions(**options), groups)


def assert_holds(table, frame):
    expected = from_frame(frame)
    assert table.dataset.kinds == expected.dataset.kinds
    assert [c.labels for c in table.columns] == [c.labels for c in expected.columns]
    assert_array_equal(table.dataset.values, expected.dataset.values)
    assert_array_equal(table.dataset.target.values, expected.dataset.target.values)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(40))
def test_any_way_of_saving_round_trips(read, seed):
    rng = np.random.default_rng(seed)
    frame = random_frame(seed, rows=int(rng.integers(30, 300)))
    separator = str(rng.choice([",", ";", "\t", "|"]))
    text = frame.to_csv(
        index=False,
        header=bool(rng.random() < 0.7),
        sep=separator,
        decimal="." if separator == "," else str(rng.choice([".", ","])),
        na_rep=str(rng.choice(["", "NA", "null", "?"])),
        date_format=str(rng.choice(["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%y", "%d %b %Y"])),
        lineterminator=str(rng.choice(["\n", "\r\n", "\r"])),
    )
    content = text.encode(str(rng.choice(["utf-8", "utf-8-sig", "utf-16", "cp1252"])))
    assert_holds(read(gzip.compress(content) if seed % 3 else content, target="last"), frame)


@pytest.mark.parametrize("target", ["Outcome", "6"])
@pytest.mark.parametrize(
    "lines",
    [
        ["Ward survey", "", *LINES],
        ["Ward survey,,,,,", "Exported,2024-01-01,,,,", *LINES],
        ["Who,Measured,Measured,When,When,Result", *LINES],
        ["sep=,", *LINES],
        [HEADER, ",EUR,%,,no.,", *BODY],
        [*LINES[:9], "", "  ", ",,,,,", HEADER.upper(), *LINES[9:]],
        [*LINES, "Total,123.5,60,,140,ill"],
        [HEADER.upper().replace(",", " , "), *BODY],
        [line + "," for line in LINES],
        [HEADER, *(line + "," for line in BODY)],
        ["Ward survey", *BODY],
    ],
)
def test_clutter_around_the_data_changes_nothing(read, lines, target):
    has_header = lines[1:] != BODY or "TOWN" in lines[0]
    assert_holds(read(lines, target=target if has_header else "column6"), FRAME)


def test_options_overrule_the_layout(read):
    lines = ["a:b:c:d:e:f", *FRAME.to_csv(index=False, sep=":").splitlines()]
    content = "\n".join(lines).encode("mac_roman")
    assert_holds(read(content, header="2", separator=":", encoding="mac_roman"), FRAME)


def test_the_first_row_is_data_when_there_is_said_to_be_no_header(read):
    assert read(["a,b", *["c,d", "e,f"] * 10], target="2", header="none").dataset.rows == 21


def test_row_names_and_repeated_names_get_unique_names(read):
    lines = [HEADER.replace("ratio", "town"), *(f"r{at},{row}" for at, row in enumerate(BODY))]
    names = [column.name for column in read(lines).columns]
    assert names == ["column1", "town", "amount", "town_2", "day", "site"]


def test_parquet_keeps_its_types_and_loses_its_index(read):
    frame = FRAME.astype({"site": str}).sample(frac=1, random_state=0)
    assert_holds(read(frame.to_parquet), frame)


def workbook_of(frame):
    def write(file):
        with pd.ExcelWriter(file, engine="openpyxl") as book:
            pd.DataFrame({"name": ["outcome"], "means": ["health"]}).to_excel(
                book, sheet_name="Key"
            )
            frame.to_excel(book, sheet_name="Data", index=False, startrow=2, startcol=1)

    return write


def test_the_sheet_with_the_data_is_found(read):
    assert_holds(read(workbook_of(FRAME)), FRAME)
    with pytest.raises(InputError, match="only 'Key', 'Data'"):
        read(workbook_of(FRAME), sheet="Nope")


def test_a_workbook_tells_codes_from_numbers_by_how_they_are_stored(read):
    squares = ["old", *(number % 20 for number in range(39))]
    as_text = read(workbook_of(FRAME.assign(site=list(map(str, squares))))).columns[4]
    assert (as_text.kind, as_text.levels) == ("categorical", 21)
    assert "'old'" in as_text.note
    with pytest.raises(InputError, match="row 4: 'old' is not a number"):
        read(workbook_of(FRAME.assign(site=squares)))


def test_rows_without_a_target_are_counted_and_take_their_levels_along(read):
    frame = pd.concat([FRAME.head(2).assign(outcome=None, town="Nowhere"), FRAME])
    for table in (read(frame.to_csv(index=False).encode()), from_frame(frame)):
        assert table.rows_without_target == 2
        assert table.class_labels == ("ill", "well")
        assert_holds(table, FRAME)


def test_groups_come_from_a_column_or_an_array(read):
    for table in (read(LINES, group="site"), from_frame(FRAME, group="site")):
        assert table.group_names == ("site",)
        assert "site" not in table.dataset.names
        assert_array_equal(table.dataset.groups, FRAME["site"])
    assert_array_equal(from_frame(FRAME, FRAME["site"] * 3).dataset.groups, FRAME["site"])


def test_options_overrule_the_types_of_a_frame():
    frame = FRAME.assign(town=["1.5", "x"] * 20, ratio=[2.0, 1.0] * 20)
    table = from_frame(
        frame, numeric=["town"], ordered={"ratio": ["2", "1"]}, categorical=["site"], missing=["7"]
    )
    assert table.dataset.kinds == ("numeric", "numeric", "ordered", "numeric", "categorical")
    assert_array_equal(table.dataset.values[[0, 2], :2], [[1.5, np.nan], [0, 1]])
    assert (table.columns[4].labels, table.columns[4].missing) == (tuple("0123456"), 5)


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        (LINES, {"target": "outcom"}, "Did you mean 'outcome'"),
        (LINES, {"target": ""}, "Name a column with --target"),
        (LINES, {"drop": ["zzz"]}, "no column 'zzz' .*--drop"),
        (LINES, {"group": "amount"}, "is missing in"),
        (LINES, {"group": "outcome"}, "is the target"),
        (LINES, {"task": "regression"}, "needs a numeric target"),
        (LINES, {"encoding": "klingon"}, "Unknown --encoding"),
        (LINES, {"encoding": "ascii"}, "not ascii text"),
        (LINES[:20], {}, "19 rows, and at least 20"),
        (LINES[:1], {}, "no rows"),
        ([line.replace(",well", ",ill") for line in LINES], {}, "only one class"),
        ([HEADER, *(f"{row}{at}" for at, row in enumerate(BODY))], {}, "40 classes in 40 rows"),
        ([*LINES[:5], "a,1", *LINES[5:]], {}, "Line 6 has 2 cells where the table has 6"),
        ([*LINES, "a,b,1,1,2024-01-01,1,"], {}, "Line 42 has 7 cells"),
        (["x,outcome", '1,"a', *["2,b"] * 30], {}, "Line 2 has a quotation mark"),
        (["x,outcome", *["1,a", "1,b"] * 15], {}, "No column is left"),
        (["outcome", *"ab" * 15], {}, "Only one column"),
        (b"", {}, "empty"),
        (pd.DataFrame().to_parquet, {}, "empty"),
        (["Total,3"], {"header": "none"}, "no rows"),
        (gzip.compress("\n".join(LINES).encode())[:-30], {}, "recognised as gzip, but"),
        (b"PK\x03\x04 cut short", {}, "recognised as zip, but"),
        (b"PAR1 cut short", {}, "recognised as Parquet, but"),
        (np.random.default_rng(0).bytes(5000), {}, "in no format that rfbias knows"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_input_gets_one_clear_message(read, content, options, message):
    with pytest.raises(InputError, match=message):
        read(content, **options)


def test_oversized_files_are_refused_before_their_end(read, monkeypatch):
    # The damaged tail would give another message if it were reached.
    content = gzip.compress(b"1,2\n" * 1_000_000)[:-8]
    monkeypatch.setattr(limits, "_BLOCK_BYTES", 1000)
    monkeypatch.setattr(dataset_module, "MAX_ROWS", 30)
    for oversized in (content, FRAME.to_parquet, workbook_of(FRAME)):
        with pytest.raises(InputError, match="rows; the limit is 30"):
            read(oversized)
    monkeypatch.setattr(limits, "MAX_FILE_BYTES", 500)
    with pytest.raises(InputError, match="unpacks to more than"):
        read(content)


def test_the_example_reads_with_only_a_target():
    path = ROOT / "examples" / "patients.csv"
    table = read_table(path, ReadingOptions(target="readmitted"))
    assert (table.dataset.rows, table.class_labels) == (400, ("no", "yes"))
    assert [column.name for column in table.columns if column.left_out] == ["patient_id"]


@pytest.mark.parametrize(("titles", "options"), [(0, {}), (3, {}), (30, {"header": "31"})])
def test_a_file_too_wide_for_its_usual_head_is_read_the_same(read, monkeypatch, titles, options):
    monkeypatch.setattr(grid, "HEAD_CELLS", 10 * len(FRAME.columns))
    assert_holds(read(["A title,,,,,"] * titles + LINES, **options), FRAME)
