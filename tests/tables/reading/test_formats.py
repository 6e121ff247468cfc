"""File formats, each under a name that gives nothing away."""

import bz2
import gzip
import io
import lzma
import re
import subprocess
import sys
from zipfile import ZIP_DEFLATED, ZipFile

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pyreadstat
import pytest
from numpy.testing import assert_array_equal

from rfbias.errors import InputError
from rfbias.tables import dataset as dataset_module
from rfbias.tables.options import ReadingOptions
from rfbias.tables.reading import limits, read_table, sheet_size
from running import ROOT

FIXTURES = ROOT / "tests/fixtures/formats"
ROW = np.arange(24)
SMALL = pd.DataFrame(
    {"dose": np.where(ROW == 3, np.nan, ROW / 4), "outcome": ["ill"] * 12 + ["well"] * 12}
)
CSV = SMALL.to_csv(index=False).encode()
ARFF = "% note\n@relation r\n@attribute dose real\n@attribute outcome {ill,well}\n@data\n"


def fixture(name):
    return (FIXTURES / name).read_bytes()


def zipped(members):
    buffer = io.BytesIO()
    with ZipFile(buffer, "w", ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def excel(path, engine):
    with path.open("wb") as file:
        SMALL.to_excel(file, index=False, engine=engine)


FORMATS = {
    "sav": lambda path: pyreadstat.write_sav(SMALL, path),
    "zsav": lambda path: pyreadstat.write_sav(SMALL, path, compress=True),
    "por": lambda path: pyreadstat.write_por(SMALL, path),
    "dta 114": lambda path: SMALL.to_stata(path, write_index=False, version=114),
    "dta 118": lambda path: SMALL.to_stata(path, write_index=False, version=118),
    "xpt 5": lambda path: pyreadstat.write_xport(SMALL, path, file_format_version=5),
    "xpt 8": lambda path: pyreadstat.write_xport(SMALL, path),
    "sas7bdat": lzma.decompress(fixture("small.sas7bdat.xz")),
    "xls": fixture("small.xls"),
    "xlsx": lambda path: excel(path, "openpyxl"),
    "ods": lambda path: excel(path, "odf"),
    "arff": (ARFF + SMALL.to_csv(index=False, header=False, na_rep="?")).encode(),
    "rds": fixture("trial.rds"),
    "rda": fixture("several.rda"),
    "zip": zipped({"data/": b"", "data/t.csv": CSV, "__MACOSX/data/._t.csv": b"\0"}),
    "bzip2": bz2.compress(CSV),
    "xz": lzma.compress(CSV),
}


@pytest.fixture
def read(tmp_path):
    def read(content, keep=1.0, **options):
        path = tmp_path / "table"
        content(path) if callable(content) else path.write_bytes(content)
        whole = path.read_bytes()
        path.write_bytes(whole[: int(len(whole) * keep)])
        return read_table(path, ReadingOptions(**{"target": "outcome", **options}))

    return read


def column(table, name):
    """Its kind, and its numbers or levels with None for missing."""
    labels = next(one.labels for one in table.columns if one.name == name)
    at = table.dataset.names.index(name)
    values = table.dataset.values[at].tolist()
    cells = [None if np.isnan(x) else labels[int(x)] if labels else x for x in values]
    return table.dataset.kinds[at], cells


@pytest.mark.parametrize("name", FORMATS)
def test_every_format_gives_the_same_values(read, name):
    table = read(FORMATS[name])
    assert table.dataset.names[0].lower() == "dose"
    assert_array_equal(table.dataset.values[0], SMALL["dose"])
    assert [table.class_labels[int(x)] for x in table.dataset.target.values] == list(
        SMALL["outcome"]
    )


@pytest.mark.parametrize("keep", [0.05, 0.3, 0.6])
@pytest.mark.parametrize("name", FORMATS)
def test_a_file_cut_short_gets_a_message(read, name, keep):
    with pytest.raises(InputError) as refusal:
        read(FORMATS[name], keep=keep)
    assert "damaged" not in str(refusal.value)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"$FL2 cut short", "recognised as SPSS, but reading it failed"),
        (b"%PDF-1.7", "is a PDF file"),
        (zipped({"a.csv": CSV, "b.csv": CSV}), "2 files: 'a.csv', 'b.csv'"),
        (gzip.compress(b"$FL2"), "gzip archive that holds SPSS data"),
        (fixture("vector.rds"), "no data frame"),
        (ARFF.encode() + b"1,cured\n", "recognised as ARFF.*cured.*line 6"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_refusal_says_what_was_recognised(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content)


def test_the_stated_size_is_checked_before_the_rows_are_read(read, monkeypatch):
    monkeypatch.setattr(dataset_module, "MAX_ROWS", 10)
    with pytest.raises(InputError, match="24 rows; the limit is 10"):
        read(FORMATS["sav"], keep=0.8)


def test_a_transport_file_cut_short_is_not_a_smaller_table(read):
    with pytest.raises(InputError, match="middle of a record"):
        read(FORMATS["xpt 8"], keep=0.99)


def test_format_libraries_load_only_when_needed():
    code = "import sys, rfbias.tables.reading; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"pyreadstat", "rdata", "arff", "python_calamine"} & set(loaded)


def labelled_sav(path):
    frame = SMALL.assign(
        sex=[1, 2, 9] * 8, pain=[1, 2, 3] * 8, age=[*range(20, 43), 98], town=["a", "", "b"] * 8
    )
    pyreadstat.write_sav(
        frame,
        path,
        variable_value_labels={
            "sex": {1: "male", 2: "female", 9: "refused"},
            "pain": {1: "mild", 2: "bad", 3: "bad"},
            "age": {20: "20 or less"},
            "town": {"a": "Ayr"},
        },
        missing_ranges={"sex": [9], "age": [{"lo": 97, "hi": 99}]},
        variable_measure={"pain": "ordinal"},
    )


def test_value_labels_and_declared_missing_codes(read):
    table = read(labelled_sav)
    assert column(table, "sex") == ("categorical", ["male", "female", None] * 8)
    assert column(table, "pain") == ("ordered", ["mild", "bad (2)", "bad (3)"] * 8)
    assert column(table, "age") == ("numeric", [*range(20, 43), None])
    assert column(table, "town") == ("categorical", ["Ayr", None, "b"] * 8)


def test_options_reach_the_codes_behind_labels(read):
    assert column(read(labelled_sav, numeric=["Pain"]), "pain") == ("numeric", [1, 2, 3] * 8)
    table = read(labelled_sav, missing=["pain=2"])
    assert column(table, "pain")[1] == ["mild", None, "bad"] * 8
    assert column(table, "sex")[1] == ["male", "female", None] * 8


def test_stata_labels_dates_and_lettered_missing_values(read):
    frame = SMALL.assign(
        sex=pd.Series([1, 2, "a"] * 8, dtype=object), day=pd.to_datetime(ROW, unit="D").date
    )
    labels = {"sex": {1: "male", 2: "female", "a": "refused"}}
    table = read(
        lambda path: pyreadstat.write_dta(
            frame, path, variable_value_labels=labels, missing_user_values={"sex": ["a"]}
        )
    )
    assert column(table, "sex") == ("categorical", ["male", "female", None] * 8)
    assert column(table, "day") == ("numeric", list(ROW))


@pytest.mark.parametrize("name", ["trial.rds", "several.rda", "models.rda"])
def test_r_types(read, name):
    table = read(fixture(name))
    assert column(table, "visits") == ("numeric", [None if i == 5 else i % 7 for i in ROW])
    assert column(table, "town")[1][:4] == ["Köln", "Ayr", None, "Ayr"]
    assert column(table, "arm") == ("categorical", ["placebo", "drug", None] * 8)
    assert column(table, "grade") == ("ordered", ["low", "mid", "high"] * 8)
    assert table.columns[4].labels == ("low", "mid", "high")
    assert column(table, "smoker") == ("categorical", ["True", "False", "False", None] * 6)
    assert column(table, "day") == ("numeric", [None if i == 1 else 10 + i for i in ROW])
    assert column(table, "moment") == ("numeric", list(1 + ROW / 4))


def test_rs_na_among_numbers_made_text_is_missing(read):
    table = read(fixture("numbers_as_text.rds"), target="grade")
    assert table.class_labels == ("0.5", "1.5") and table.rows_without_target == 1
    assert column(table, "visits")[1][3:6] == ["4", None, "6"]


def test_sheet_chooses_among_the_tables_of_an_rda(read):
    assert read(fixture("several.rda"), sheet="other").dataset.names == ("z",)
    with pytest.raises(InputError, match="only 'key', 'trial', 'other'"):
        read(fixture("several.rda"), sheet="helper")


def test_a_tibble_from_haven(read):
    table = read(fixture("tibble.rds"))
    assert column(table, "sex") == ("categorical", ["male", "female", None] * 8)
    assert column(table, "age") == ("numeric", list(20 + ROW))
    assert column(table, "scaled") == ("numeric", list(ROW / 2))
    assert column(table, "long") == ("numeric", [None, *ROW[1:]])
    assert any("Skipped 'nested'" in fact for fact in table.facts)


def test_an_r_matrix_with_samples_in_columns(read):
    table = read(fixture("counts.rds"), transpose=True, target="b")
    assert table.dataset.names == ("a",)
    assert_array_equal([table.dataset.values[0], table.dataset.target.values], [ROW, ROW * 2])


def test_arff_as_people_write_it(read):
    header = (
        "@RELATION two words\n@attribute\t'the dose'\tINTEGER\n@attribute code {1,2}\n"
        '@attribute day date "yyyy-MM-dd"\n@attribute outcome {ill, "not, ill"}\n@DATA\n'
    )
    rows = [f"\t{i}.5, {i % 2 + 1},1970-01-{i + 1:02},\till\t," for i in range(23)]
    rows += ["% sparse", "{0 ?, 2 1970-01-24, 3 'not, ill'}"]
    table = read((header + "\r\n".join(rows)).encode("utf-8-sig"))
    assert column(table, "the dose") == ("numeric", [*(ROW[:23] + 0.5), None])
    assert column(table, "code") == ("categorical", ["1", "2"] * 11 + ["1", "1"])
    assert column(table, "day") == ("numeric", list(ROW))
    assert table.class_labels == ("ill", "not, ill")


@pytest.mark.parametrize(
    ("declared", "written"),
    [
        ('"dd/MM/yy"', "%d/%m/%y"),
        ('"MM/dd/yyyy hh:mm a"', "%m/%d/%Y %I:%M %p"),
        ("yyyyMMdd", "%Y%m%d"),
        ("\"yyyy-dd-MM'T'HH'h'\"", "%Y-%d-%mT%Hh"),
    ],
)
def test_arff_dates_follow_their_declared_format(read, declared, written):
    header = ARFF.replace("dose real", f"day date {declared}")
    days = pd.to_datetime(ROW % 12, unit="D").strftime(written)
    rows = [f"'{day}',{outcome}" for day, outcome in zip(days, SMALL["outcome"], strict=True)]
    table = read((header + "\n".join([*rows, "?,ill"])).encode())
    assert column(table, "day") == ("numeric", [*ROW % 12, None])
    with pytest.raises(InputError, match="'soon' is not a date in its declared format"):
        read((header + "\n".join([*rows, "soon,ill"])).encode())


HOURS = 2.5 * ROW


def timed(write, unit, style):
    return lambda path: write(
        SMALL.assign(stay=HOURS * unit), path, variable_format={"stay": style}
    )


def timed_sheet(style):
    def write(path):
        sheet = (book := openpyxl.Workbook()).active
        sheet.append(["stay", "outcome"])
        for hours, outcome in zip(HOURS, SMALL["outcome"], strict=True):
            sheet.append([hours / 24, outcome])
            sheet.cell(sheet.max_row, 1).number_format = style
        book.save(path)

    return write


def timed_ods(path):
    SMALL.assign(stay=HOURS + 1000).to_excel(buffer := io.BytesIO(), index=False, engine="odf")
    parts = {name: ZipFile(buffer).read(name) for name in ZipFile(buffer).namelist()}
    parts["content.xml"] = re.sub(
        r'office:value-type="float" office:value="1(\d{3})\.(\d)"',
        lambda at: (
            f'office:value-type="time" office:time-value="PT{at[1][1:]}H{6 * int(at[2]):02}M00S"'
        ),
        parts["content.xml"].decode(),
    )
    path.write_bytes(zipped(parts))


def timed_text(texts):
    return SMALL.assign(stay=texts).to_csv(index=False).encode()


@pytest.mark.parametrize(
    ("content", "hours_in_unit"),
    [
        (timed(pyreadstat.write_sav, 3600, "TIME8"), 1),
        (timed(pyreadstat.write_sav, 3600, "DTIME11"), 1),
        (timed(pyreadstat.write_xport, 3600, "TIME8"), 1),
        (timed(pyreadstat.write_dta, 3_600_000, "%tcHH:MM"), 1),
        (timed_sheet("[h]:mm"), 24),
        (timed_sheet("h:mm"), 24),
        (timed_ods, 24),
        (timed_text([f"{int(hours)}:{int(hours % 1 * 60):02}" for hours in HOURS]), 1),
        (timed_text(pd.to_timedelta(HOURS, "h")), 1),
    ],
    ids=["TIME", "DTIME", "SAS", "Stata", "[h]:mm", "h:mm", "ods", "26:30", "1 days 02:30:00"],
)
def test_durations_go_on_past_24_hours(read, content, hours_in_unit):
    assert column(read(content), "stay") == ("numeric", pytest.approx(HOURS / hours_in_unit))


def test_a_races_minutes_come_before_its_hours(read):
    texts = [f"{48 + i}:30" if i < 12 else f"1:{i - 12:02}:30" for i in ROW]
    assert column(read(timed_text(texts)), "stay")[1] == pytest.approx((48.5 + ROW) / 60)


def long_text_in_parquet(make, **settings):
    def write(path):
        table = pa.table({"outcome": SMALL["outcome"], "remark": [make("x" * 10**5)] * 24})
        pq.write_table(table, path, **settings)

    return write


def long_text_in_a_sheet(path):
    SMALL.assign(remark=777).to_excel(buffer := io.BytesIO(), index=False)
    parts = {name: ZipFile(buffer).read(name) for name in ZipFile(buffer).namelist()}
    sheet = "xl/worksheets/sheet1.xml"
    parts[sheet] = parts[sheet].replace(b't="n"><v>777<', b't="s"><v>0<')
    path.write_bytes(
        zipped(parts | {"xl/sharedStrings.xml": f"<sst><si><t>{'x' * 30_000}</t></si></sst>"})
    )


@pytest.mark.parametrize(
    "write",
    [
        long_text_in_parquet(str),
        long_text_in_parquet(lambda text: [{"part": text}]),
        long_text_in_parquet(
            str, use_dictionary=False, column_encoding={"remark": "DELTA_BYTE_ARRAY"}
        ),
        long_text_in_a_sheet,
    ],
)
def test_repeated_text_counts_for_every_row(read, write, monkeypatch):
    for module in (limits, sheet_size):
        monkeypatch.setattr(module, "MAX_FILE_BYTES", 500_000)
    with pytest.raises(InputError, match=r"unpacks to more.*repeated text.*column '(remark|C')"):
        read(write)


def with_far_cell(sheet_name, value):
    def write(path):
        excel(path, "openpyxl")
        book = openpyxl.load_workbook(io.BytesIO(path.read_bytes()))
        book.create_sheet("Notes")["A1"] = "note"
        book[sheet_name]["XFD1048576"].value = value
        book[sheet_name]["XFD1048576"].number_format = "0.00"
        book.save(path)

    return write


@pytest.mark.parametrize("sheet", ["Notes", "Sheet1"])
def test_cells_that_are_only_formatted_do_not_count(read, sheet):
    assert read(with_far_cell(sheet, None)).dataset.rows == 24


def test_an_oversized_sheet_is_named_and_can_be_passed_over(read):
    with pytest.raises(InputError, match=r"Sheet 'Notes'.*limit.*--sheet"):
        read(with_far_cell("Notes", 1))
    assert read(with_far_cell("Notes", 1), sheet="Sheet1").dataset.rows == 24
