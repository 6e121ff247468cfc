"""rfbias changes only files that it wrote, and refuses before any work otherwise."""

import json
import os
import shutil
from pathlib import Path

import pytest

from rfbias import InputError
from rfbias.audits.config import parse_audit
from rfbias.audits.plan import plan_audit
from rfbias.cli import main
from running import ROOT, TINY, jobs, plan_of, report

pytestmark = pytest.mark.usefixtures("folder")

STUDY = Path("results/levels")


@pytest.fixture(autouse=True)
def table(folder):
    shutil.copy(ROOT / "examples/patients.csv", "a.csv")


def audit(*words, file="a.csv", target="readmitted"):
    main(["audit", file, "--target", target, "--trees=20", "--refits=0", *map(str, words)])


def planned(out, **options):
    return plan_audit(parse_audit({"file": "a.csv", "target": "readmitted", "out": out} | options))


def contents(folder="."):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def put(*names):
    for path in map(Path, names):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("mine")


@pytest.mark.parametrize("name", ["report.html", "variables.csv", "variables.parquet"])
def test_a_users_file_in_the_way_stops_an_audit_even_with_overwrite(name):
    put(name)
    before = contents()
    with pytest.raises(SystemExit, match=f"{name}.*did not write"):
        audit("--out", ".", "--overwrite")
    assert contents() == before


def test_an_audit_among_the_users_files_touches_none_and_replaces_only_itself():
    put("logs/publish.log", "cache/table-mine.npz", "provenance/report-final.json", "notes.txt")
    put("provenance/claim")
    before = contents()
    audit("--out", ".")
    assert before.items() <= contents().items()

    Path("b.csv").write_text(Path("a.csv").read_text().replace("female", "woman"))
    for other in ({"target": "sex"}, {"file": "b.csv"}):
        with pytest.raises(InputError, match=r"audit of a\.csv for 'readmitted'.*--overwrite"):
            planned(".", **other)
        planned(".", **other, overwrite=True)
    shutil.copy("a.csv", "moved.csv")
    planned(".", file="moved.csv", target="last", seed=1)
    shutil.copy("b.csv", "a.csv")
    planned(".")

    with pytest.raises(InputError, match=r"would replace variables\.csv"):
        planned(".", file="variables.csv", target="gini", overwrite=True)
    with Path("variables.csv").open("a") as annotated:
        annotated.write("my remark\n")
    with pytest.raises(InputError, match=r"variables\.csv.*changed since"):
        planned(".")


def test_an_audit_replaces_a_study_only_on_request_and_keeps_the_users_figure():
    report(TINY)
    put(STUDY / "figures/mine.png")
    before = contents()
    with pytest.raises(SystemExit, match=r"results of a study.*--overwrite"):
        audit("--out", STUDY)
    assert contents() == before

    audit("--out", STUDY, "--overwrite")
    assert {Path(name).stem for name in [path.name for path in (STUDY / "figures").iterdir()]} == {
        "mine",
        "importance",
        "effects",
    }
    assert not (STUDY / "summary.csv").exists()
    with pytest.raises(InputError, match="overwrite=true"):
        plan_of(TINY).check_folder()
    plan_of(TINY | {"overwrite": True}).check_folder()


def test_a_commented_config_among_the_results_is_never_overwritten():
    report(TINY)
    config = STUDY / "config.yaml"
    text = "# for the paper\n" + config.read_text().replace("seeds: 4", "seeds: 5")
    config.write_text(text)
    assert jobs("--configfile", str(config))["plot"] == 1
    assert config.read_text() == text
    with pytest.raises(InputError, match=r"config\.yaml"):
        plan_of(TINY).check_folder()


def test_a_result_that_was_cut_short_is_still_ours():
    report(TINY)
    whole = (STUDY / "summary.csv").read_bytes()
    os.truncate(STUDY / "summary.csv", 50)
    report(TINY)
    assert (STUDY / "summary.csv").read_bytes() == whole


def test_a_folder_of_the_first_release_is_ours():
    put("old/report.html", "old/variables.csv", "old/variables.parquet")
    put("old/cache/table-0123456789abcdef.npz", "old/provenance/claim")
    names = ["variables.parquet", "variables.csv", "report.html"]
    settings = {"file": "a.csv", "sha256": "9c0b", "target": "LAST", "sheet": ""}
    record = {"settings": settings, "bytes": dict.fromkeys(names, 4)}
    Path("old/provenance/report-345e0e02ac90e55b.json").write_text(json.dumps(record))
    Path("old/provenance/report.files").write_text("\n".join(names))
    with pytest.raises(InputError, match="--overwrite"):
        planned("old", target="sex")
    audit("--out", "old", target="LAST")
    assert "readmitted" in Path("old/report.html").read_text(encoding="utf-8")
    assert not list(Path("old").rglob("*.npz"))


def test_planning_writes_no_copy_of_the_table():
    planned("out")
    assert sum(map(len, contents("out").values())) < 1000
