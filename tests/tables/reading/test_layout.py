"""Survey headers, row names, odd cells, --transpose and --join."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from rfbias.errors import InputError
from rfbias.tables.options import ReadingOptions
from rfbias.tables.reading import read_table

ROW = np.arange(24)
FRAME = pd.DataFrame({"x": ROW * 7 % 24 / 2, "z": ROW % 5, "state": ["ill", "well", "well"] * 8})
NAMED = FRAME.set_axis([f"s{i}" for i in ROW]).rename_axis("sample")
COUNTS = NAMED[["x", "z"]].T.rename_axis("#OTU ID")
STATES = NAMED[["state"]]


@pytest.fixture
def read(tmp_path):
    def write(name, content):
        with (tmp_path / name).open("wb") as file:
            content(file) if callable(content) else file.write(content.encode())
        return str(tmp_path / name)

    def read(content, join=None, **options):
        options = {"target": "state", "join": write("other", join) if join else "", **options}
        return read_table(write("main", content), ReadingOptions(**options))

    return read


def assert_holds(table, frame):
    assert table.dataset.names == ("x", "z")
    assert_array_equal(table.dataset.values.T, frame[["x", "z"]])
    assert [table.class_labels[int(x)] for x in table.dataset.target.values] == list(frame["state"])


@pytest.mark.parametrize("target", ["state", "last"])
@pytest.mark.parametrize("ids", ['"{""ImportId"":""QID1""}"', "{'ImportId': 'QID1'}", ""])
@pytest.mark.parametrize("answers", [FRAME, FRAME.assign(x=["a", "b"] * 12, z=["c", "d"] * 12)])
def test_qualtrics_header_rows_are_skipped(read, answers, ids, target):
    header = f'x,z,state\n"How much,\nin all?",How often?,state\n{ids},{ids},{ids}\n'
    table = read(header + answers.to_csv(index=False, header=False), target=target)
    assert (table.dataset.names, table.dataset.rows) == (("x", "z"), 24)
    assert table.class_labels == ("ill", "well")


@pytest.mark.parametrize("first", ["Respondent ID", "who"])
def test_surveymonkey_names_span_two_rows(read, first):
    header = f"{first},Pets?,,,,,state\n,Cat,Dog,Fish,Bird,Rat,Response\n"
    rows = [f"{i},{'Cat,,Fish,,Rat' if i % 2 else ',Dog,,Bird,'},{'ab'[i % 2]}" for i in ROW]
    table = read(header + "\n".join(rows))
    pets = [f"Pets? - {pet}" for pet in ("Cat", "Dog", "Fish", "Bird", "Rat")]
    assert [column.name for column in table.columns] == [first, *pets]
    assert (table.dataset.rows, table.class_labels) == (24, ("a", "b"))


def test_response_as_a_value_is_data(read):
    rows = ",Response\n" + "1,Response\n2,Relapse\n" * 12
    assert read("x,state\n" + rows).dataset.rows == 25


@pytest.mark.parametrize(
    "frame",
    [
        FRAME,
        FRAME.sort_values("x"),
        FRAME.set_axis(ROW * 3 + 1.0),
        FRAME.set_axis([*range(12)] * 2),
        FRAME.set_axis([*map(str, range(1, 23)), "7.1", "7.2"]),
        NAMED.rename_axis(None),
    ],
    ids=["plain", "sorted", "filtered", "concatenated", "resampled in R", "text"],
)
def test_row_names_are_left_out(read, frame):
    for content in (
        frame.to_csv(),
        frame.to_csv(quoting=1),
        frame.to_csv(sep=" ", index_label=False, quoting=2),
        lambda file: frame.to_excel(file, engine="openpyxl"),
    ):
        table = read(content)
        assert_holds(table, frame)
        assert "row names" in table.columns[0].left_out.lower()


@pytest.mark.parametrize("values", [ROW % 3, ROW * 1.37 + 0.01, ["a", "b"] * 12])
def test_an_unnamed_first_column_of_data_is_kept(read, values):
    assert read(FRAME.set_axis(values).to_csv()).dataset.names == ("column1", "x", "z")


def test_a_file_without_a_header_has_no_row_names(read):
    text = FRAME.set_axis(ROW * 5 % 24).to_csv(header=False)
    assert read(text, target="last").dataset.names[0] == "column1"


@pytest.mark.parametrize("separator", [" ", ",", "\t"])
@pytest.mark.parametrize(
    ("escape", "levels"),
    [
        ('\\"', ['say "hi", ok', '5" tall', '6"', "C:\\new", 'two\n"lines"', '"a"']),
        ('""', ["C:\\dir\\", 'json \\"y\\", z', "plain"]),
    ],
)
def test_quotation_marks_escaped_either_way(read, separator, escape, levels):
    cells = [levels[i % len(levels)] for i in ROW]
    rows = [
        ['"' + cell.replace('"', escape) + '"', str(x), f'"{state}"']
        for cell, x, state in zip(cells, FRAME["x"], FRAME["state"], strict=True)
    ]
    table = read("\n".join(map(separator.join, [['"note"', '"x"', '"state"'], *rows])))
    assert [table.columns[0].labels[int(code)] for code in table.dataset.values[0]] == cells
    assert_array_equal(table.dataset.values[1], FRAME["x"])


@pytest.mark.slow
@pytest.mark.parametrize("length", [200_000, 17_000_000])
def test_a_very_long_cell_is_read(read, length):
    frame = FRAME.assign(note=["ACGT" * (length // 4), *["A"] * 23])
    assert_holds(read(frame.to_csv(index=False), drop=["note"]), FRAME)


@pytest.mark.parametrize(
    "content",
    [
        NAMED.T.to_csv(sep="\t"),
        NAMED[["state", "x", "z"]].T.to_csv(),
        FRAME.T.to_csv(),
        NAMED.T.to_csv(index_label=False),
        "# Constructed from biom file\n" + NAMED.T.to_csv(index_label="#OTU ID", sep="\t"),
        NAMED.T.assign(taxonomy=["Bacteria; a", "Bacteria; b", ""]).to_csv(),
        lambda file: NAMED.T.to_excel(file, engine="openpyxl"),
    ],
    ids=["plain", "target first", "numbered", "write.table", "biom", "taxonomy", "xlsx"],
)
def test_samples_in_columns(read, content):
    assert_holds(read(content, transpose=True), FRAME)
    with pytest.raises(InputError, match="add --transpose"):
        read(content)


@pytest.mark.parametrize("at", [5, 250])
def test_transpose_is_offered_for_a_numeric_target_in_any_row(read, at):
    counts = pd.DataFrame(np.arange(300 * 24).reshape(300, 24), columns=NAMED.index)
    with pytest.raises(InputError, match="add --transpose"):
        read(counts.rename(lambda row: f"g{row}").to_csv(), target=f"g{at}")


def test_transposing_without_sample_names(read):
    assert_holds(read(FRAME.T.to_csv(header=False), transpose=True, header="none"), FRAME)


@pytest.mark.parametrize(
    "states",
    [
        STATES[::-1].to_csv(),
        STATES[::-1].to_csv(index_label=False),
        STATES[::-1].reset_index().to_csv(),
        STATES[::-1].reset_index().to_parquet,
    ],
    ids=["plain", "write.table", "after row numbers", "parquet"],
)
def test_join_matches_names_in_any_order(read, states):
    assert_holds(read(COUNTS.to_csv(), states, transpose=True), FRAME)
    assert_holds(read(NAMED[["x", "z"]].to_csv(), states), FRAME)


def test_join_on_numbers_needs_one_name(read):
    main = FRAME[["x", "z"]].rename_axis("id").to_csv()
    states = FRAME[["state"]][::-1]
    assert_holds(read(main, states.to_csv(index_label="ID")), FRAME)
    with pytest.raises(InputError, match="give both columns the same name"):
        read(FRAME[["x", "z"]].to_csv(), states.reset_index(drop=True).to_csv())


def test_join_names_the_samples_without_a_partner(read):
    table = read(COUNTS.to_csv(), STATES.rename({"s0": "t0"}).to_csv(), transpose=True)
    assert_holds(table, FRAME[1:])
    assert any(fact.startswith("Not in other") and "'s0'" in fact for fact in table.facts)
    assert any(fact.startswith("Only in other") and "'t0'" in fact for fact in table.facts)


def test_joined_predictors_are_missing_where_there_is_no_partner(read):
    table = read(NAMED[["x", "state"]].to_csv(), NAMED[["z"]][:0:-1].to_csv())
    assert_holds(table, FRAME.assign(z=FRAME["z"].where(ROW > 0)))


def test_rows_of_one_sample_share_its_partner(read):
    twice = pd.concat([NAMED, NAMED])
    table = read(twice[["x", "z"]].to_csv(), STATES.to_csv(), group="sample")
    assert_holds(table, twice)
    assert any(fact.startswith("On several rows") for fact in table.facts)


@pytest.mark.parametrize(
    ("states", "transpose", "message"),
    [
        (STATES.rename({"s1": "s0"}).to_csv(), True, "several rows for 's0'"),
        (STATES.rename(str.upper).to_csv(), True, "no sample in both.*'s0'.*'S0'"),
        (STATES.to_csv(), False, "add --transpose"),
        ("\n", True, r"In other \(--join\): .*empty"),
    ],
    ids=["repeated", "unmatched", "not transposed", "empty"],
)
def test_join_refuses_what_it_cannot_pair(read, states, transpose, message):
    with pytest.raises(InputError, match=message):
        read(COUNTS.to_csv(), states, transpose=transpose)
