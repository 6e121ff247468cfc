"""The `rfbias` command."""

import ast
import html
import io
import re
import shlex
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml

import rfbias
from rfbias.cli import audit, main
from rfbias.planning import plan_run
from rfbias.storage.blocks import read_block
from rfbias.storage.files import claim
from running import ROOT, command, need_r, snapshot

HOSTILE = ["<script>alert(1)</script>", "$x$", "=1+1", "{a} 'b'"]
OUT = Path("my {results}")
OPTIONS = {"trees": 20, "refits": 99, "seed": 3}
AUDIT = ["audit", "a table.csv", "--target", "outcome"]


@pytest.fixture
def table(folder):
    draw = np.random.default_rng(0)
    frame = pd.DataFrame(draw.integers(0, 9, (120, 4)), columns=HOSTILE)
    frame[HOSTILE[3]] = draw.choice(["$a_$", "<b>", "c"], 120)
    frame["outcome"] = np.where(frame[HOSTILE[0]] + draw.normal(size=120) > 4, "yes", "no")
    frame.to_csv("a table.csv", index=False)
    return frame


def planned(words, monkeypatch):
    plans = []
    monkeypatch.setattr(audit, "_run_workflow", lambda plan, *_: plans.append(plan))
    main([*words, "--", "--dry-run"])
    return plans[0]


def test_audit_from_file_to_page(table, monkeypatch):
    words = [*AUDIT, "--out", str(OUT), *(f"--{name}={value}" for name, value in OPTIONS.items())]
    run = command(*words, "--cores", "2")
    assert run.returncode == 0, run.stderr
    assert "matters" in run.stdout
    assert not re.search("snakemake|jobid|rule|Traceback", run.stdout + run.stderr, re.IGNORECASE)
    assert not list(OUT.rglob("*.npz"))

    stored = rfbias.read_results(OUT / "variables.parquet").set_index("variable")
    expected = rfbias.audit(table[HOSTILE], table["outcome"], **OPTIONS).variables
    pd.testing.assert_frame_equal(stored, expected, check_exact=True, check_dtype=False)

    page = (OUT / "report.html").read_text(encoding="utf-8")
    assert "<script>alert" not in page
    assert all(name in html.unescape(page) for name in HOSTILE)
    names = set(pd.read_csv(OUT / "variables.csv")["variable"])
    assert names == {*HOSTILE, "'=1+1"} - {"=1+1"}

    before = snapshot(OUT)
    refused = command(*words, "--target", "outcom")
    assert refused.returncode == 1
    assert len(refused.stderr.splitlines()) == 1
    assert "outcome" in refused.stderr
    assert snapshot(OUT) == before

    cached = snapshot(OUT, "*.zip")
    assert command(*words, "--fdr", "0.2").returncode == 0
    new = snapshot(OUT, "*.zip").items() - cached.items()
    assert [path.parent.name.split("-")[0] for path, _ in new] == ["shares"]

    page = (OUT / "report.html").read_text(encoding="utf-8")
    repeat = html.unescape(re.search("<pre><code>rfbias (.*?)</code>", page)[1])
    original = planned([*words, "--fdr", "0.2"], monkeypatch)
    assert (
        planned(shlex.split(repeat), monkeypatch).report.marker.name == original.report.marker.name
    )
    assert original.report.marker.exists()


def test_options_come_from_a_config_file_and_the_command_line_wins(table, monkeypatch):
    section = {"file": "a table.csv", "target": "outcome", "fdr": 0.1, "drop": ["$x$"], "seed": 1}
    Path("options.yaml").write_text(yaml.safe_dump({"audit": section}))
    plan = planned(["audit", "--configfile", "options.yaml", "--seed", "2"], monkeypatch)
    assert (plan.options.fdr, plan.options.seed, plan.variables) == (0.1, 2, 3)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["audit", "none.csv", "--target", "y"], "no file"),
        (["audit", "empty.csv", "--target", "y"], "empty"),
        ([*AUDIT, "--fdr", "2"], "fdr"),
        ([*AUDIT, "--cores", "0"], "--cores"),
        ([*AUDIT, "--together", "pair", "$x$", "nowhere"], "nowhere"),
    ],
)
def test_bad_input_gives_one_message_and_writes_nothing(table, words, message):
    Path("empty.csv").touch()
    with pytest.raises(SystemExit, match=f"^rfbias: .*{message}"):
        main(words)
    assert not Path("results").exists()


@pytest.mark.slow
@pytest.mark.parametrize("example", ["", *sorted(p.stem for p in ROOT.glob("examples/*.yaml"))])
def test_init_writes_a_config_that_plans_and_never_overwrites(folder, example):
    if example == "cforest":
        need_r()
    words = ["init", *example.split()]
    main(words)
    assert plan_run({}).folder == Path("results", example or "levels")
    with pytest.raises(SystemExit, match="already here"):
        main(words)


@pytest.mark.slow
def test_bad_config_stops_a_run_with_one_message(folder):
    run = command("run", "--config", "trees=0")
    assert run.returncode == 1
    assert re.search(r"rfbias: .*trees: 0.*Allowed", run.stderr)
    assert "Traceback" not in run.stderr
    assert not Path("results").exists()


@pytest.mark.slow
def test_snakemakes_arguments_run_the_same_stages_through_the_same_cache(table):
    words = [*AUDIT, "--out", str(OUT), *(f"--{name}={value}" for name, value in OPTIONS.items())]
    OUT.mkdir()
    (OUT / "config.yaml").write_text("{{ not rfbias's")
    dry = command(*words, "--", "--dry-run")
    assert dry.returncode == 0 and "publish" in dry.stdout + dry.stderr
    assert not (OUT / "report.html").exists()
    queued = command(*words, "--", "--keep-going")
    assert queued.returncode == 0, queued.stderr
    assert "matters" in queued.stdout

    cached, expected = snapshot(OUT, "*.zip"), (OUT / "variables.csv").read_bytes()
    (OUT / "variables.csv").unlink()
    main(words)
    assert snapshot(OUT, "*.zip") == cached
    main([*words, "--out", "afresh"])
    assert Path("afresh/variables.csv").read_bytes() == expected


@pytest.mark.slow
def test_a_set_of_thousands_of_columns_reaches_its_jobs(folder):
    names = [f"a_rather_long_name_for_taxon_{index}" for index in range(6000)]
    values = np.random.default_rng(0).integers(3, size=(24, 6000))
    pd.DataFrame(values, columns=names).assign(y=["a", "b"] * 12).to_parquet("wide.parquet")
    words = ["--target=y", "--together", "taxa", "a_*", "--", "--until", "sets"]
    run = command("audit", "wide.parquet", *words)
    assert run.returncode == 0, run.stderr
    (block,) = Path("results/audit/cache").glob("sets-*/*.zip")
    assert set(read_block(block)["leader"]) == {0}


def test_a_second_run_in_a_folder_is_refused(table):
    with claim(OUT), pytest.raises(SystemExit, match="Another run is using"):
        main([*AUDIT, "--out", str(OUT)])


@pytest.mark.slow
@pytest.mark.parametrize(
    "config", ["{}", "{'audit': {'file': 'a table.csv', 'target': 'outcome'}}"]
)
def test_planning_imports_no_heavy_library(table, config):
    plan_run(ast.literal_eval(config))  # a table's first reading needs pandas
    code = f"""
import sys
from rfbias.planning import plan_run
[publication.marker for publication in plan_run({config}).publications]
print(*sys.modules)"""
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "rfbias.studies.plan" in loaded
    assert not {"numba", "pandas", "pyarrow", "scipy", "sklearn", "matplotlib"} & set(loaded)


@pytest.mark.slow
@pytest.mark.parametrize("place", ["log", "terminal", "notebook"])
def test_a_progress_bar_is_drawn_only_where_someone_watches(place, monkeypatch, folder):
    stream = io.StringIO()
    stream.isatty = lambda: place == "terminal"
    monkeypatch.setattr(sys, "stderr", stream)
    if place == "notebook":
        monkeypatch.setitem(sys.modules, "ipykernel", None)
    main(["audit", str(ROOT / "examples/patients.csv"), "--target=readmitted", "--trees=20"])
    assert ("\r" in stream.getvalue()) == (place != "log")


@pytest.mark.slow
def test_only_the_first_audit_says_that_it_compiles(folder, monkeypatch):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(folder / "kernels"))
    words = ["audit", ROOT / "examples/patients.csv", "--target=readmitted", "--trees=20"]
    runs = [command(*words, "--out", out) for out in ("first", "second")]
    assert [run.returncode for run in runs] == [0, 0]
    assert [run.stderr.count("Compiling") for run in runs] == [1, 0]
