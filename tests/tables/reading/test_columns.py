"""What the text in one column is taken to mean."""

from itertools import cycle, islice

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from rfbias.errors import InputError
from rfbias.tables.options import ReadingOptions
from rfbias.tables.reading import read_table

NAN = np.nan
MANY = [str(number) for number in range(1, 30)]


@pytest.fixture
def read(tmp_path):
    """Read `cells`, repeated to 40 rows, as column x. Returns its description and values."""

    def read(cells, separated_by=";", **options):
        repeated = enumerate(islice(cycle(cells), 40))
        rows = [("x", "n", "y"), *((f'"{cell}"', str(at), "ab"[at % 2]) for at, cell in repeated)]
        path = tmp_path / "table.csv"
        path.write_text("\n".join(map(separated_by.join, rows)), encoding="utf-8")
        table = read_table(path, ReadingOptions(target="y", **options))
        return table.columns[0], table.dataset.values[0, : len(cells)]

    return read


@pytest.mark.parametrize(
    ("cells", "options", "values"),
    [
        (["1.5", " 2 ", "1e3", "-.5"], {}, [1.5, 2, 1000, -0.5]),
        (["1,5", "1.234,5", "2.000", "1\u00a0234"], {}, [1.5, 1234.5, 2000, 1234]),
        (["1,234.5", "2,000", "1'000", "1,00,000"], {}, [1234.5, 2000, 1000, 100_000]),
        (["\u22121", "(2.5)", "3-", "\uff14"], {}, [-1, -2.5, -3, 4]),
        (["$1,200.50", "-$3"], {}, [1200.5, -3]),
        (["12 kg", "3.5kg"], {}, [12, 3.5]),
        (["1", "NA", "n/A", "None", "#DIV/0!", "-", ""], {}, [1, *[NAN] * 6]),
        (["1.234", "2.500"], {"separated_by": ","}, [1.234, 2.5]),
        (["1.234", "2.500"], {"decimal": "comma"}, [1234, 2500]),
        (["1,234", "2,500"], {"decimal": "comma"}, [1.234, 2.5]),
        (["1", "-999.0", "2"], {"missing": ["-999"]}, [1, NAN, 2]),
        (["1", "-Inf", "2"], {"missing": ["inf", "-inf"]}, [1, NAN, 2]),
        (["00:30", "6:15:00", "23:45", "NA"], {}, [0.5, 6.25, 23.75, NAN]),
        (["12:30 AM", "12:30 pm", "1:00PM"], {}, [0.5, 12.5, 13]),
        (["18.00.00", "09.30.00", "10.15.00"], {}, [18, 9.5, 10.25]),
        (["007", "lost", "2"], {"numeric": ["X"]}, [7, NAN, 2]),
    ],
)
def test_numbers(read, cells, options, values):
    column, found = read(cells, **options)
    assert (column.kind, column.is_date) == ("numeric", False)
    assert_array_equal(found, values)


@pytest.mark.parametrize(
    ("cells", "options"),
    [
        (["1970-02-01", "1970-01-31"], {}),
        (["1970/2/1", "1970/1/31"], {}),
        (["01/02/1970", "31/01/1970"], {}),
        (["2/1/70", "1/31/70"], {}),
        (["01.02.1970", "31.01.1970"], {}),
        (["1 Feb 1970", "31-JAN-70"], {}),
        (["February 1st, 1970", "Sat, Jan 31 1970"], {}),
        (["1970-02-01T05:30:00+05:30", "1970-01-31 12:00 AM"], {}),
        (["70/02/01", "70/01/31"], {"date_order": "ymd"}),
    ],
)
def test_dates_become_days(read, cells, options):
    column, found = read(cells, **options)
    assert column.is_date
    assert_array_equal(found, [31, 30])


@pytest.mark.parametrize(
    ("cells", "options", "labels", "values"),
    [
        (["b", "NA", "None", "?"], {}, ("None", "b"), [1, NAN, 0, NAN]),
        (["b", "None"], {"missing": ["none"]}, ("b",), [0, NAN]),
        (["b", "NA"], {"not_missing": ["NA"]}, ("NA", "b"), [1, 0]),
        (["EU", "NA", "AS"], {}, ("AS", "EU", "NA"), [1, 2, 0]),
        (["TRUE", "false", "true"], {}, ("TRUE", "false"), [0, 1, 0]),
        (["Aa", "aa"], {"spellings": "keep"}, ("Aa", "aa"), [0, 1]),
        (["\u00e9", "e\u0301", "a"], {}, ("a", "\u00e9"), [1, 1, 0]),
        (["0123", "99"], {}, ("99", "0123"), [1, 0]),
        (["10", "9.0", "9"], {"categorical": ["x"]}, ("9", "10"), [1, 0, 0]),
        (["1", "2", "3+"], {}, ("1", "2", "3+"), [0, 1, 2]),
        (["1.2.10", "1.3.11"], {}, ("1.2.10", "1.3.11"), [0, 1]),
        (["<30", "30-50", ">50"], {}, ("30-50", "<30", ">50"), [1, 0, 2]),
        (["<1", "1", "2-5", ">5"], {}, ("1", "2-5", "<1", ">5"), [2, 0, 1, 3]),
        (["<5", ">=5"], {}, ("<5", ">=5"), [0, 1]),
        (["1:10", "1:20", "1:40"], {}, ("1:10", "1:20", "1:40"), [0, 1, 2]),
        (["12:10", "20:00", "75:10"], {}, ("12:10", "20:00", "75:10"), [0, 1, 2]),
        (["High", "low"], {"ordered": {"x": ["low", "high"]}}, ("low", "high"), [1, 0]),
    ],
)
def test_levels(read, cells, options, labels, values):
    column, found = read(cells, **options)
    assert column.kind == ("ordered" if "ordered" in options else "categorical")
    assert column.labels == labels
    assert_array_equal(found, values)


@pytest.mark.parametrize(
    ("cells", "options", "message"),
    [
        (["5", "1.234"], {}, r"line 3: '1.234' .* --decimal"),
        (["1,234"], {"separated_by": ","}, r"line 2: '1,234' .* --decimal"),
        (["01/01/2024", "01/02/2024"], {}, r"line 3: '01/02/2024' .* --date-order"),
        ([*MANY, "about 5"], {}, r"line 31: 'about 5' is not a number.* --numeric 'x'"),
        ([*MANY[:15], *["trace"] * 15], {}, r"line 17: 'trace' is not a number"),
        ([f"2023-02-{day}" for day in MANY], {}, r"line 30: '2023-02-29' is not a date"),
        (["1", "-inf"], {}, r"line 3: '-inf' is infinite"),
        (["a", "c"], {"ordered": {"x": ["a", "b"]}}, r"line 3: 'c' is not among"),
        (["a", "b"], {"numeric": ["x"]}, r"nor is any other value"),
        (["1", "2"], {"numeric": ["x"], "categorical": ["x"]}, r"given as both"),
    ],
)
def test_doubt_names_the_line_the_value_and_the_fix(read, cells, options, message):
    with pytest.raises(InputError, match=message):
        read(cells, **options)


@pytest.mark.parametrize(
    ("cells", "options", "reason"),
    [
        (["", "NA"], {}, "Empty"),
        (["7"], {}, "Constant"),
        (["7", ""], {}, ""),
        ([f"id{number}" for number in range(38)], {}, "An identifier or free text"),
        ([f"id{number}" for number in range(38)], {"categorical": ["x"]}, ""),
        (["1", "inf"], {"drop": ["x"]}, "Dropped on request (--drop)."),
    ],
)
def test_left_out_columns_give_the_reason(read, cells, options, reason):
    column, _ = read(cells, **options)
    assert column.left_out.partition(":")[0] == reason


def test_currency_signs_do_not_mislead_the_choice_of_encoding(read):
    _, found = read(["€5", "€7"])
    assert_array_equal(found, [5, 7])


@pytest.mark.parametrize(
    "rising",
    [
        ["<0.005", "0.005", "0.02", "7.5"],
        ["< 0,4", "0,4", "1,5", "100", ">100"],
        ["<0.1", "<0.5", "0.3", "2", "80", "\u226550"],
        ["<LOD", "0", "3"],
        ["<=5 mg/L", "6 mg/L", "9.5 mg/L"],
    ],
)
def test_detection_limits_lie_outside_the_measured_values(read, rising):
    column, found = read(rising)
    assert (column.kind, column.missing) == ("numeric", 0)
    assert (np.diff(found) > 0).all()
    assert "just below the measured values" in column.note


def test_a_missing_code_is_not_a_measured_value_to_lie_below(read):
    _, found = read(["<0.5", "-999", "1", "2", "4"])
    assert 0 < found[0] <= 0.5
    assert_array_equal(found[1:], [NAN, 1, 2, 4])
