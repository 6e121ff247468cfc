"""Levels that are typed in more than one way."""

import pytest

from rfbias import InputError
from rfbias.tables.options import ReadingOptions
from rfbias.tables.reading import read_table


def levels(tmp_path, values, **options):
    rows = [f"{value},{row % 3},{row % 2}" for row, value in enumerate(values * 8)]
    path = tmp_path / "table.csv"
    path.write_text("\n".join(["x,other,y", *rows]), encoding="utf-8")
    return read_table(path, ReadingOptions(target="y", **options)).columns[0]


@pytest.mark.parametrize("variant", ["FEMALE", "Female", "female.", "\uff46emale"])
def test_a_word_typed_another_way_joins_its_usual_spelling(tmp_path, variant):
    column = levels(tmp_path, ["female", "male", "female", variant])
    assert column.labels == ("female", "male")
    assert repr(variant) in column.note


@pytest.mark.parametrize("codes", [["AA", "Aa", "aa"], ["AaBb", "AABB", "aabb"]])
def test_codes_whose_case_may_matter_stay_apart_or_in_a_target_need_a_decision(tmp_path, codes):
    column = levels(tmp_path, codes)
    assert column.labels == tuple(sorted(codes))
    assert "kept apart" in column.note
    with pytest.raises(InputError, match=r"only in letter case.*--spellings"):
        read_table(tmp_path / "table.csv", ReadingOptions(target="x"))
    assert levels(tmp_path, codes, spellings="keep").levels == 3
    assert levels(tmp_path, codes, spellings="merge").levels == 1
    assert "Dropped" in levels(tmp_path, codes, drop=["x"]).left_out


def test_a_stray_code_does_not_keep_words_from_merging(tmp_path):
    column = levels(tmp_path, ["oc", "oc", "OC", "none", "none", "None"])
    assert column.labels == ("OC", "none", "oc")
