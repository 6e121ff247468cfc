"""Results written by earlier versions still open. Never regenerate the fixtures."""

import pyarrow.parquet as pq
import pytest

from rfbias import InputError, read_results
from rfbias.storage.results import FORMAT_VERSION
from running import ROOT

FORMAT_1, FORMAT_2, FORMAT_3 = (ROOT / f"tests/fixtures/format-{n}" for n in (1, 2, 3))


def test_a_study_of_format_1_opens_whole():
    results = read_results(FORMAT_1 / "importances.parquet")
    assert {"encoding", "importance", "seed", "variable", "levels", "value"} <= set(results)
    assert results["seed"].tolist() == [seed for seed in range(6) for _ in range(4)]
    assert results["levels"].tolist() == [2, 3, 4, 5] * 6
    assert results["value"].sum() == pytest.approx(137.02286)
    assert results.attrs["settings"]["trees"] == 5


def test_an_audit_of_format_1_opens_whole():
    results = read_results(FORMAT_1 / "variables.parquet")
    assert {"kind", "levels", "score", "p_value", "p_adjusted", "verdict", "note"} <= set(results)
    assert results["variable"].tolist() == [
        "age",
        "sex",
        "lives_alone",
        "prior_admissions",
        "hba1c",
    ]
    assert results["gini"].sum() == pytest.approx(61.04481)
    assert results.attrs["settings"]["target"] == "readmitted"


def test_a_study_of_format_2_opens_whole():
    results = read_results(FORMAT_2 / "importances.parquet")
    assert results.shape == (24, 12) and results["levels"].tolist() == [2, 3, 4, 5] * 6
    assert results[["value", "yardstick"]].sum().tolist() == pytest.approx([137.02286, 44.86325])
    assert results.attrs["settings"]["trees"] == 5


def test_an_audit_of_format_2_opens_whole():
    results = read_results(FORMAT_2 / "variables.parquet").set_index("variable")
    assert results.shape == (12, 25)
    assert results.loc["age", ["adds_verdict", "direction"]].tolist() == ["adds", "up"]
    assert results[["gini", "adds"]].sum().tolist() == pytest.approx([180.13075, 0.2770073])
    assert results.attrs["settings"]["target"] == "readmitted"


def test_an_audit_of_format_3_opens_whole():
    results = read_results(FORMAT_3 / "variables.parquet").set_index("variable")
    assert results.shape == (12, 37)
    assert results.loc["age", ["effect_kind", "effect_of"]].tolist() == ["odds ratio", "per unit"]
    assert results[["share", "effect"]].sum().tolist() == pytest.approx([0.2684177, 15.402662])


@pytest.mark.parametrize(
    ("metadata", "message"),
    [({"rfbias.format_version": str(FORMAT_VERSION + 1)}, "Upgrade rfbias"), ({}, "not a result")],
    ids=["newer", "foreign"],
)
def test_another_format_is_refused(tmp_path, metadata, message):
    table = pq.read_table(FORMAT_1 / "importances.parquet")
    pq.write_table(table.replace_schema_metadata(metadata), tmp_path / "other.parquet")
    with pytest.raises(InputError, match=message):
        read_results(tmp_path / "other.parquet")


def test_a_study_of_format_3_opens_whole():
    results = read_results(FORMAT_3 / "importances.parquet")
    assert results.shape == (18, 20) and results["truth"].tolist() == [0.2, 0, 0] * 6
    assert results["value"].equals(results["p_value"]) and set(results["failure"]) == {""}
    assert results.attrs["settings"]["design"] == "design:draw"
