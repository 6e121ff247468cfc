"""rfbias changes only files that it wrote, and refuses before any work otherwise."""

import json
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


@pytest.mark.slow
@pytest.mark.parametrize("name", ["report.html", "variables.csv", "variables.parquet"])
def test_a_users_file_in_the_way_stops_an_audit_even_with_overwrite(name):
    put(name)
    before = contents()
    with pytest.raises(SystemExit, match=f"{name}.*did not write"):
        audit("--out", ".", "--overwrite")
    assert contents() == before


@pytest.mark.slow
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


@pytest.mark.slow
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


@pytest.mark.slow
def test_a_commented_config_among_the_results_is_never_overwritten():
    report(TINY)
    config = STUDY / "config.yaml"
    text = "# for the paper\n" + config.read_text().replace("seeds: 4", "seeds: 5")
    config.write_text(text)
    assert jobs("--configfile", str(config))["plot"] == 1
    assert config.read_text() == text
    with pytest.raises(InputError, match=r"config\.yaml"):
        plan_of(TINY).check_folder()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "edit"),
    [
        ("variables.csv", lambda old: b"\r\n".join(old.splitlines()[:3]) + b",my note"),
        ("variables.csv", lambda old: old.replace(b"age", b"Age")),
        ("variables.csv", lambda old: b""),
        ("figures/importance.png", lambda old: old[:1000]),
    ],
    ids=["filtered", "same size", "emptied", "smaller figure"],
)
def test_a_result_that_differs_in_any_way_is_the_users(name, edit):
    audit("--out", "out")
    path = Path("out", name)
    path.write_bytes(edited := edit(path.read_bytes()))
    with pytest.raises(SystemExit, match=f"{name}.*changed since"):
        audit("--out", "out", "--seed=1", "--overwrite")
    assert path.read_bytes() == edited


@pytest.mark.slow
def test_a_linked_folder_of_figures_is_written_through_and_guarded_like_any_other():
    put("paper/mine.png", "out/notes.txt")
    Path("out/figures").symlink_to("../paper")
    audit("--out", "out")
    audit("--out", "out", "--figure-format=svg")
    assert {path.name for path in Path("paper").glob("*g")} == {
        "mine.png",
        "importance.svg",
        "effects.svg",
    }
    put("paper/effects.svg")
    with pytest.raises(InputError, match=r"effects\.svg.*changed since"):
        planned("out", figure_format="svg")
    shutil.rmtree("paper")
    with pytest.raises(InputError, match="figures is not a folder"):
        planned("out")


@pytest.mark.slow
def test_a_ledger_that_names_a_file_outside_its_folder_removes_nothing():
    audit("--out", "out")
    ledger = json.loads(Path("out/provenance/rfbias.json").read_text())
    ledger["files"]["../copy.csv"] = ledger["files"]["variables.csv"]
    Path("out/provenance/rfbias.json").write_text(json.dumps(ledger))
    shutil.copy("out/variables.csv", "copy.csv")
    audit("--out", "out", "--seed=1")
    assert Path("copy.csv").exists()


@pytest.mark.slow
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
    assert Path("old/provenance/0.1.0/variables.csv").read_text() == "mine"


def test_planning_writes_no_copy_of_the_table():
    planned("out")
    assert sum(map(len, contents("out").values())) < 1000
