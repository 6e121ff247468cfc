"""Other libraries' importances, and users' own."""

import re
import shutil
import sys
from pathlib import Path

import lightgbm
import pandas as pd
import pytest
import shap
import xgboost
import yaml
from sklearn.ensemble import RandomForestClassifier
from sklearn.inspection import permutation_importance

from rfbias import InputError, read_results
from rfbias.measures.catalogue import LIBRARY_MEASURES
from rfbias.studies import methods
from rfbias.studies.designs.catalogue import simulate
from running import ROOT, TINY, jobs, plan_of, report, run_step, tabulate

pytestmark = pytest.mark.usefixtures("folder")

MANUAL = (ROOT / "docs/your-method.md").read_text().partition("## Your own")[2]
CODE, CONFIG = (re.search(f"```{kind}\n(.*?)```", MANUAL, re.S)[1] for kind in ("python", "yaml"))
MINE = TINY | {"seeds": 2, "importances": ["mine:importance"]}
SUMMARY = "results/levels/summary.csv"


@pytest.fixture(autouse=True)
def forget_the_module(monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    yield
    sys.modules.pop("mine", None)


def write(body):
    Path("mine.py").write_text(f"def importance(X, y, *, seed, threads, **settings):\n    {body}\n")


def direct(name, X, y):
    if name.startswith("lightgbm"):
        model = lightgbm.LGBMClassifier(verbose=-1, n_jobs=1).fit(X, y)
        if name != "lightgbm_shap":
            return model.booster_.feature_importance(name.partition("_")[2])
    elif name.startswith("xgboost"):
        model = xgboost.XGBClassifier(
            enable_categorical=True, importance_type="total_gain", n_jobs=1
        )
        if name == "xgboost_gain":
            gains = model.fit(X, y).get_booster().get_score(importance_type="total_gain")
            return [gains.get(column, 0) for column in X]
        model.fit(X, y)
    else:
        model = RandomForestClassifier(random_state=0).fit(X, y)
        if name == "sklearn_permutation":
            return permutation_importance(model, X, y, random_state=0).importances_mean
        return abs(shap.TreeExplainer(model).shap_values(X)[..., 1]).mean(axis=0)
    return abs(shap.TreeExplainer(model).shap_values(X)).mean(axis=0)


@pytest.mark.slow
@pytest.mark.parametrize("name", LIBRARY_MEASURES)
def test_a_librarys_values_are_those_of_a_direct_call(name):
    encoding = "integer" if name.startswith("sklearn") else "factor"
    config = TINY | {"seeds": 1, "rows": 200, "importances": [name], "encodings": [encoding]}
    data = simulate(plan_of(config).study.cells[0].design, 0).dataset
    X = pd.DataFrame(data.values.T.astype(int), columns=data.names)
    expected = direct(name, X.astype("category") if encoding == "factor" else X, data.target.labels)
    assert tabulate(config)["value"].tolist() == pytest.approx(list(expected), rel=1e-4)


@pytest.mark.slow
@pytest.mark.parametrize("target", ["multiclass", "regression"])
def test_boosting_takes_any_target_gaps_and_one_hot_columns(target):
    variables = {"a": {"levels": 4, "effect": 8, "missing": 0.1}, "b": {"kind": "numeric"}}
    names = ["lightgbm_shap", "xgboost_shap"]
    config = {"design": "custom", "variables": variables, "target": target, "seeds": 1}
    config["methods"] = {name: {"n_estimators": 10} for name in names}
    found = tabulate(config | {"importances": names, "encodings": ["factor", "onehot"]})
    a, b = found["value"].to_numpy().reshape(4, 2).T
    assert (a > b).all()


@pytest.mark.parametrize("name", ["lightgbm_gain", "xgboost_gain", "sklearn_permutation"])
def test_a_misspelt_setting_is_refused(name):
    with pytest.raises(InputError, match="max_dept"):
        config = {"importances": [name], "methods": {name: {"max_dept": 2}}}
        tabulate(TINY | config | {"encodings": ["integer"]})


def test_a_missing_library_gets_the_command_that_installs_it(monkeypatch):
    monkeypatch.setattr(methods, "find_spec", lambda _: None)
    with pytest.raises(InputError, match="pip install xgboost-cpu"):
        plan_of(TINY | {"importances": ["xgboost_shap"]})


@pytest.mark.slow
def test_the_manuals_method_runs_and_an_edit_refits_its_cells_alone():
    Path("mine.py").write_text(f"import helper\n{CODE}")
    Path("helper.py").write_text("")
    Path("config.yaml").write_text(yaml.safe_dump(TINY | yaml.safe_load(CONFIG)))
    assert jobs() == {"fit": 3, "explain": 1, "aggregate": 1, "plot": 1}
    found = read_results("results/levels/importances.parquet")
    assert set(found["mine:importance.bins"]) == {5, 10}
    # Between k levels, noise has k - 1 parts in rows - 1.
    own = found[found["importance"] == "mine:importance"]
    assert (own["value"] / (own["levels"] - 1)).mean() == pytest.approx(1 / 59, rel=0.6)
    assert len(list(Path("results/levels/figures").glob("gini_factor*"))) == 1
    assert jobs("--dry-run") == {}
    Path("helper.py").write_text("EDITED = True\n")
    assert jobs("--dry-run") == {"fit": 2, "aggregate": 1, "plot": 1}


READS_AND_LOGS = """
import subprocess, sys
from pathlib import Path

sys.path.insert(0, "../lib")


def importance(X, y, *, seed, threads):
    import far_helper

    with open("calls.log", "a") as log:
        log.write("called")
    subprocess.run("sleep 0.05; echo $$ > output.txt", shell=True)
    Path("calls.log").read_text(), Path("output.txt").read_text()
    return [far_helper.SCALE * float(Path("weight.txt").read_text())] * 4
"""


@pytest.mark.slow
def test_what_a_method_really_imports_or_reads_is_watched_but_not_what_it_writes():
    Path("../lib").mkdir()
    helper, weight = Path("../lib/far_helper.py"), Path("weight.txt")
    for path, text in {Path("mine.py"): READS_AND_LOGS, helper: "SCALE = 2", weight: "3"}.items():
        path.write_text(text)
    Path("config.yaml").write_text(yaml.safe_dump(MINE))

    def values():
        found = set(tabulate(MINE)["value"])
        del sys.modules["mine"], sys.modules["far_helper"]
        sys.path.remove("../lib")
        return found

    assert jobs()["fit"] == 1
    assert jobs("--dry-run") == {}
    helper.write_text("SCALE = 20")
    assert jobs("--dry-run") == {"fit": 1, "aggregate": 1, "plot": 1}
    assert values() == {60}
    weight.write_text("4")
    assert values() == {80}
    weight.write_text("3")
    assert all(map(Path.exists, plan_of(MINE).blocks()))
    shutil.rmtree("results/levels/cache")
    weight.write_text("5")
    assert not plan_of(MINE).tables.is_done
    assert values() == {100}


@pytest.mark.parametrize(
    "reading",
    ["__import__('pandas').read_parquet('w.parquet')", "open('w' + '.parquet', 'r+b').read()"],
)
def test_a_file_that_compiled_code_reads_or_that_is_opened_for_update_is_watched(reading):
    write(f"{reading}; return [0] * 4")
    pd.DataFrame({"w": [1]}).to_parquet("w.parquet")
    config = MINE | {"methods": {"mine:importance": {"files": ["**/*.py", "**/*.csv"]}}}
    Path("notes.csv").write_text("")
    tabulate(config)
    assert plan_of(config).tables.is_done
    pd.DataFrame({"w": [2]}).to_parquet("w.parquet")
    assert not plan_of(config).tables.is_done


def test_a_file_that_is_edited_while_a_job_reads_it_stops_that_job():
    write(
        "open('weight.txt').read(); __import__('os').system('echo >> weight.txt'); return [0] * 4"
    )
    Path("weight.txt").write_text("1")
    with pytest.raises(InputError, match=r"weight\.txt changed during this run"):
        tabulate(MINE)


def test_a_file_that_changes_between_two_jobs_stops_the_second():
    write("return [float(open('weight.txt').read())] * 4")
    Path("weight.txt").write_text("1")
    plan = plan_of(MINE | {"block_size": 1})
    first, second = plan.blocks()
    run_step(plan.fit_orders(first.parent.name), first)
    Path("weight.txt").write_text("2")
    with pytest.raises(InputError, match=r"weight\.txt.*changed during this run"):
        run_step(plan.fit_orders(second.parent.name), second)


@pytest.mark.parametrize("entry", ["data/a.bin", "data", "data/*.bin"])
def test_declared_files_are_watched_and_not_passed_on(entry):
    write("return [len(settings)] * 4")
    config = MINE | {"methods": {"mine:importance": {"files": [entry]}}}
    with pytest.raises(InputError, match="matches no file"):
        plan_of(config)
    Path("data").mkdir()
    Path("data/a.bin").write_text("1")
    assert set(tabulate(config)["value"]) == {0}
    Path("data/a.bin").write_text("2")
    assert not any(map(Path.exists, plan_of(config).blocks()))


def test_a_librarys_upgrade_or_a_named_scripts_edit_changes_the_key(monkeypatch):
    write("import scipy; 'model.R'")
    Path("model.R").write_text("1")
    first = plan_of(MINE).blocks()
    Path("model.R").write_text("2")
    second = plan_of(MINE).blocks()
    monkeypatch.setattr("rfbias.storage.user_code.version", lambda name: f"new {name}")
    assert first != second != plan_of(MINE).blocks()


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("return [1 / 0] * 4", r"mine:importance .*factor.*every seed.*ZeroDiv.*mine.py, line 2"),
        ("return [1, 2]", r"seed 0: It returned shape \(2,\), not one number for each of the 4"),
        ("pass", "returned None"),
        ("return X.to_numpy(float).mean(axis=0)", "raised ValueError"),
        ("return y[:4].set_axis(list('abcd'))", "index is not the columns"),
        ("(", "not valid Python at line 2"),
    ],
)
def test_a_fault_in_a_method_is_explained(body, message):
    write(body)
    with pytest.raises(InputError, match=message):
        tabulate(MINE)


def test_a_series_is_matched_by_name_and_an_axis_may_mix_types():
    write("return X.nunique().sort_values(ascending=False)")
    found = tabulate(MINE | {"methods": {"mine:importance": {"share": ["sqrt", 0.5]}}})
    assert (found["value"] == found["levels"]).all()
    assert set(found["mine:importance.share"]) == {"sqrt", "0.5"}


@pytest.mark.slow
def test_a_cell_that_a_method_cannot_do_is_shown_as_skipped():
    write("return X.std()")
    config = {
        "encodings": ["integer", "factor"],
        "methods": {"mine:importance": {"encodings": "integer"}},
    }
    page = report(MINE | config).report.results[-2].read_text()
    assert "mine:importance was skipped under factor" in page
    summary = pd.read_csv(SUMMARY).set_index("encoding")
    assert summary.loc["factor", "verdict"] == "skipped"
    assert summary.loc["integer", "seconds_per_fit"] > 0
