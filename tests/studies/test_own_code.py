"""A user's test and design, in Python."""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml
from scipy import stats

import rfbias
from rfbias import InputError
from rfbias.studies.config import parse_study
from rfbias.studies.designs.catalogue import simulate
from running import blocks_in, jobs, plan_of, report, table_of, tabulate

pytestmark = pytest.mark.usefixtures("folder")

DESIGN, TEST = blocks_in("your-paper.md", "python")
PAPER = yaml.safe_load(*blocks_in("your-paper.md", "yaml"))
OWN = {"design": "design:draw", "seeds": 4, "importances": [], "tests": ["mine:test"]}
OWN |= {"plot": {"dpi": 30}}
IMPORTS = "import numpy as np\nimport pandas as pd\n"


@pytest.fixture(autouse=True)
def the_manuals_files(folder, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    write("design", DESIGN)
    write("mine", TEST)
    yield
    for name in ("design", "mine"):
        sys.modules.pop(name, None)


def write(module, code):
    Path(f"{module}.py").write_text(IMPORTS + code)
    sys.modules.pop(module, None)


def write_test(body, arguments="seed, threads"):
    write("mine", f"def test(X, y, *, {arguments}):\n    {body}\n")


def write_design(returned, arguments="seed"):
    start = "rng = np.random.default_rng(seed); X = pd.DataFrame(rng.normal(size=(40, 2)))"
    start += "; X.columns = ['a', 'b']; y = rng.normal(size=40)"
    write("design", f"def draw(*, {arguments}):\n    {start}\n    return {returned}\n")


@pytest.mark.slow
def test_the_manual_gives_a_power_curve_and_a_table_and_refits_only_what_was_edited():
    config = PAPER | {"seeds": 60, "effect": [0, 0.3], "plot": {"dpi": 30}, "block_size": 60}
    Path("config.yaml").write_text(yaml.safe_dump(config))
    assert jobs() == {"fit": 4, "aggregate": 1, "plot": 1}
    card = table_of("scorecard", "paper").set_index(["importance", "effect"])
    # A slope of 0.3 in 100 rows is three standard errors alone, and 2.1 beside the marker.
    for name, deviate in {"mine:test": 3, "glm": 3 / 2**0.5}.items():
        low, high = card.loc[(name, 0.3), ["power_low", "power_high"]]
        assert low - 0.03 < stats.norm.cdf(deviate - 1.98) < high + 0.03
    assert card.loc[("glm", 0.3), "coverage"] > 0.88
    assert card.loc[("mine:test", 0.3), "bias"] == pytest.approx(0.15 / 3, abs=0.02)
    page = Path("results/paper/report.html").read_text()
    assert "too many false alarms with mine:test" in page and "null variable marker" in page
    assert "mine:test & 0." in Path("results/paper/scorecard.tex").read_text()
    assert Path("results/paper/figures/tests.png").exists()

    assert jobs("--dry-run") == {}
    assert jobs("--dry-run", "--config", "alpha=0.01") == {"aggregate": 1, "plot": 1}
    assert jobs("--dry-run", "--config", "effect=[0,0.3,0.6]")["fit"] == 2
    write("mine", TEST.replace("0.975", "0.75"))
    assert jobs() == {"fit": 2, "aggregate": 1, "plot": 1}
    coverage = table_of("scorecard", "paper").set_index(["importance", "effect"])["coverage"]
    assert coverage["mine:test", 0] == pytest.approx(0.5, abs=0.12)
    write("design", DESIGN + "# edited\n")
    assert jobs("--dry-run")["fit"] == 4


def test_a_methods_random_numbers_are_not_the_designs():
    write_test("return X.iloc[0].isin(np.random.default_rng(seed).normal(size=80)) * 1.0")
    write_design("X, y, [0, 0]")
    assert set(tabulate(OWN)["value"]) == {0}


def test_code_that_uses_the_global_generator_gives_the_same_in_any_blocks():
    write_test("return np.random.random(3)")
    whole, parts = (tabulate(OWN | {"name": f"b{n}", "block_size": n}) for n in (4, 1))
    pd.testing.assert_frame_equal(whole, parts)
    assert whole["value"].nunique() == 12


@pytest.mark.slow
@pytest.mark.parametrize(
    ("failure", "message"),
    [("1 / 0", "ZeroDivisionError"), ("[np.nan] * 3", "no values"), ("[2, 0, 0]", "between 0")],
)
def test_a_failed_fit_is_counted_and_not_scored(failure, message):
    write_test(f"return {failure} if seed % 3 == 1 else [0.01, 0.01, 1]")
    page = report(OWN | {"seeds": 6, "block_size": 4}).report.results[-2].read_text()
    card, failures = table_of("scorecard").iloc[0], table_of("failures")
    assert card[["seeds", "failed", "power", "false_alarms"]].tolist() == [4, 2, 1, 0.5]
    assert table_of("summary")["seeds"].tolist() == table_of("true_variables")["seeds"].tolist()
    assert failures["seed"].tolist() == [1, 4] and failures["failure"].str.contains(message).all()
    assert "failed in 2 of 6 fits" in page and message in page


def test_a_cell_that_always_fails_stops_the_run_and_is_tried_again(monkeypatch):
    write_test("return [float(__import__('os').environ['LEVEL'])] * 3")
    with pytest.raises(InputError, match=r"mine:test .* failed at every seed.*KeyError"):
        tabulate(OWN)
    monkeypatch.setenv("LEVEL", "0.5")
    assert set(tabulate(OWN)["value"]) == {0.5}


def test_a_draw_that_cannot_be_analysed_is_a_failed_fit():
    write_design("X, (y > 0) * (seed % 2), [1, 0]")
    write_test("return [0, 1]")
    tabulate(OWN)
    failures = table_of("failures")
    assert failures["seed"].tolist() == [0, 2] and "only one class" in failures["failure"][0]


@pytest.mark.slow
def test_a_file_that_the_design_reads_is_watched():
    write_design("X, y, [float(open('size' + '.txt').read()), 0]")
    write_test("return {'estimate': [0, 0]}")
    for size in (1, 2):
        Path("size.txt").write_text(str(size))
        assert tabulate(OWN | {"importances": ["gini", "ufi"], "trees": 3})["truth"].max() == size


def test_a_method_gets_the_data_as_it_was_drawn():
    write_design(
        "X.assign(c=pd.Categorical(['é', None, 'z', 'é'] * 10, ['z', 'é', 'unused']), d=y > 0), "
        "abs(y), dict.fromkeys('abcd', False), "
        "{'event': np.arange(40) % 2, 'groups': list('pq') * 20, 'coords': X.to_numpy()}"
    )
    write_test(
        "pd.to_pickle((X, y, event, groups, coords), 'seen'); return [1] * 4",
        "event, groups, coords",
    )
    tabulate(OWN | {"seeds": 1})
    X, y, event, groups, coords = pd.read_pickle("seen")
    drawn = sys.modules["design"].draw(seed=1_000_000)
    pd.testing.assert_frame_equal(X, drawn[0].astype({"d": float}))
    assert y.tolist() == drawn[1].tolist() and event.tolist() == [False, True] * 20
    assert groups.tolist() == [0, 1] * 20 and (coords.to_numpy() == drawn[3]["coords"]).all()


def test_our_tests_give_what_the_audit_gives_on_censored_times_in_groups():
    write("design", *blocks_in("your-design.md", "python"))
    found = tabulate(OWN | {"seeds": 1, "tests": ["adds", "audit"]})
    X, y, _, more = sys.modules["design"].draw(seed=1_000_000)
    audited = rfbias.audit(X, y, trees=20, **more).variables.loc[list(X)]
    expected = [*audited["adds_p_value"], *audited["p_value"]]
    assert found["p_value"].tolist() == pytest.approx(expected)
    with pytest.raises(InputError, match="censored, and mine:test has no argument named event"):
        tabulate(OWN)


def test_a_correlated_null_counts_for_a_test_of_adding_only():
    write_test("return [0, 0, 1, 0]")
    variables = {"a": {"kind": "numeric", "effect": 1}, "c": {}, "d": {"effect": 1}}
    variables["b"] = {"kind": "numeric", "follows": "a", "correlation": 0.5}
    config = OWN | {"design": "custom", "variables": variables}
    for question, rate in {"adds": 0.5, "related": 0}.items():
        tabulate(config | {"methods": {"mine:test": {"question": question}}})
        assert table_of("scorecard")["false_alarms"].tolist() == [rate]


def test_only_a_method_on_the_truths_scale_is_scored_against_it():
    write("mine", "def slope(X, y):\n    return X.corrwith(y)\n")
    config = OWN | {"tests": [], "importances": ["mine:slope", "gini", "ufi"], "trees": 3}
    tabulate(config | {"encodings": "factor", "estimators": ["ufi"]})
    assert table_of("scorecard")["rmse"].notna().tolist() == [True, False, True]


def test_an_axis_keeps_its_values_under_a_name_of_the_results():
    write_design("X, y, [levels * power, 0]", "seed, levels, power")
    write_test("return {'estimate': [0, 0]}")
    found = tabulate(OWN | {"levels": ["2", "3"], "power": "1e-1"})
    assert sorted(set(found["levels_setting"])) == [2, 3] and set(found["levels"]) == {40}
    assert found["truth"].max() == pytest.approx(0.3)


def test_another_design_drops_the_keys_of_a_functions():
    assert parse_study(OWN | {"effect": [1, 2]}, {"design": "strobl2007"}).axes == []


@pytest.mark.parametrize(
    ("returned", "arguments", "config", "message"),
    [
        ("X, y", "seed", {}, "must return X, y and truth"),
        ("X, y, {'a': 1}", "seed", {}, "differ in 'b'"),
        ("X, y, [1, None]", "seed", {}, "a number, or true or false"),
        ("X, y[1:], [1, 0]", "seed", {}, "X has 40 rows but y has 39"),
        ("X, y, [1, 0], {'group': y}", "seed", {}, "'group'. Allowed: event, groups"),
        ("X, abs(y), [1, 0], {'event': 1 + (y > 0)}", "seed", {}, "event must be true or 1"),
        ("1 / 0", "seed", {}, r"design:draw\(seed=1000000\) raised ZeroDiv.*design.py, line 5"),
        ("X.add_prefix(str(seed)), y, [1, 0]", "seed", {}, "same columns for every seed"),
        ("X, y, [1, 0]", "seed, alpha=1", {}, "argument alpha, which is a key of the study"),
        ("X, y, [1, 0]", "seed, slope=1", {"slop": 2}, "did you mean slope"),
        ("X, y, [1, 0]", "seed", {"methods": {"mine:test": {"k": 1}}}, "Unknown setting.* k: 1"),
        ("X, y, [1, 0]", "seed", {"tests": []}, "only if there are tests"),
        ("X, y, [1, 0]", "seed", {"importances": "mine:test"}, "not in importances too"),
    ],
)
def test_a_mistake_is_explained(returned, arguments, config, message):
    write_design(returned, arguments)
    with pytest.raises(InputError, match=message):
        tabulate(OWN | config)


def test_a_test_skips_one_hot_factors():
    study = plan_of(OWN | {"design": "strobl2007", "encodings": ["factor", "onehot"]}).study
    assert [cell.encoding for cell in study.skipped] == ["onehot"]


def test_a_date_is_known_as_one():
    write_design("X.assign(b=pd.date_range('1970-01-01', periods=40)), y, [1, 0]")
    data = simulate({"design": "design:draw"}, 0).dataset
    assert data.dates == ("b",) and (data.values[1] == np.arange(40)).all()


def test_counts_stay_numbers_at_a_seed_with_two_values():
    write_test("return {'estimate': [y.dtype == float] * 2}")
    counts = "X, np.arange(40) % ({}), [1, 0]"
    write_design(counts.format("3 - seed % 2"))
    assert set(tabulate(OWN)["estimate"]) == {1}
    write_design(counts.format("2 + seed % 2"))
    with pytest.raises(InputError, match="also return task"):
        tabulate(OWN)
    write_design(counts.format("2 + seed % 2") + ", {'task': 'regression'}")
    assert set(tabulate(OWN)["estimate"]) == {1}


def test_a_rival_that_would_ignore_the_weights_is_refused():
    write_design("X, y, [0, 0], {'weights': 1 + y**2}")
    with pytest.raises(InputError, match="glm cannot allow for the design's weights"):
        tabulate(OWN | {"tests": "glm"})


@pytest.mark.slow
def test_what_is_missing_or_hidden_among_nulls_is_reported():
    write_design("X, y, [1, 0]")
    p_values = "[0, 1] if seed else [None] * 2"
    write_test(
        f"return dict(p_value={p_values}, estimate=[0.5, np.inf], low=[0, 0], high=[0.6, 1])"
    )
    page = report(OWN).report.results[-2].read_text()
    card = table_of("scorecard").iloc[0]
    assert card[["seeds", "failed", "lacking"]].tolist() == [3, 1, 0.5]
    assert card[["coverage", "true_coverage", "true_bias"]].tolist() == [0.5, 0, -0.5]
    assert "For true variables, intervals hold the truth in 0%" in page
    assert "50% of the values could not be measured" in page


@pytest.mark.parametrize("returned", ["{'b': 1, 'a': 0}", "pd.DataFrame({'p': [0, 1]})"])
def test_p_values_may_come_by_column_or_as_one_column(returned):
    write_design("X, y, [1, 0]")
    write_test(f"return {returned}")
    assert tabulate(OWN)["value"].tolist() == [0, 1] * 4


def test_a_selection_is_not_read_as_p_values():
    write_test("return X.columns == 'dose'")
    with pytest.raises(InputError, match="Return 0 for a selected column"):
        tabulate(OWN)


def test_an_override_may_leave_out_an_estimator():
    assert parse_study(PAPER, {"tests": "mine:test"}).estimators == []
    with pytest.raises(InputError, match="estimators"):
        parse_study(PAPER | {"estimators": "gln"}, {})
