"""A config becomes the right grid, or one message that says how to mend it."""

import json
from dataclasses import asdict

import pytest
import yaml

from rfbias.errors import InputError
from rfbias.studies.config import parse_study
from rfbias.studies.designs.catalogue import simulate
from rfbias.validation import Options, read_yaml, validate
from running import ROOT, need_r

EXAMPLES = sorted(path for path in ROOT.glob("examples/*.yaml") if path.stem != "audit")
CUSTOM = "design: custom, variables: "


def parse(overrides, base=""):
    return parse_study(yaml.safe_load(f"{{{base}}}"), yaml.safe_load(f"{{{overrides}}}"))


def hashed_text(study):
    return json.dumps([study.settings, *map(asdict, study.cells)], sort_keys=True)


def test_shipped_config_lists_every_default():
    shipped, defaults = read_yaml(ROOT / "config.yaml"), parse_study({}, {})
    assert shipped == defaults.settings
    assert parse_study(shipped, {}) == defaults
    assert (len(defaults.cells), defaults.axes, defaults.cells[0].setting) == (9, [], "")


@pytest.mark.parametrize("path", EXAMPLES, ids=lambda path: path.stem)
def test_example_parses_back_from_its_settings_and_simulates(path):
    if path.stem == "cforest":
        need_r()
    study = parse_study(read_yaml(ROOT / "config.yaml"), read_yaml(path))
    assert study.name == path.stem
    assert parse_study({}, json.loads(json.dumps(study.settings, sort_keys=True))) == study
    assert simulate(study.cells[-1].design, 0).dataset.rows == study.cells[-1].size.rows


def test_lists_become_axes():
    study = parse("replace: [true, false], mtry: [null, 3], rows: [50, 60, 70]")
    assert study.axes == ["rows", "mtry", "replace"]
    assert len({(cell.setting, cell.encoding, cell.importance) for cell in study.cells}) == 12 * 9
    assert study.cells[0].setting == "rows=50, mtry=null, replace=true"
    last = study.cells[-1]
    assert last.axes == {"rows": 70, "mtry": 3, "replace": False}
    assert (last.design["rows"], last.forest["mtry"], last.forest["replace"]) == (70, 3, False)


def test_lists_inside_a_custom_design_become_axes():
    study = parse(CUSTOM + "{dose: {effect: [0, 1]}, a: {}}, interactions: {dose*a: [2, 3]}")
    last = study.cells[-1]
    assert last.setting == "a*dose.effect=3, dose.effect=1"
    assert last.design["variables"]["dose"]["effect"] == 1
    assert last.design["interactions"] == {"a*dose": 3}


def test_score_and_tests_keep_only_the_number_of_trees():
    study = parse("trees: 7, mtry: [2, 3], importances: [score], tests: [pimp]")
    expected = parse("trees: 7").cells[0].forest
    assert all(cell.forest == expected for cell in study.cells)
    assert {cell.setting for cell in study.cells} == {"mtry=2", "mtry=3"}


@pytest.mark.parametrize(
    ("plain", "respelt"),
    [
        ("trees: 1000, rows: 50", "trees: 1e3, rows: 50.0"),
        ("mtry: [null, 3], replace: [false]", "mtry: ['null', '3'], replace: ['false']"),
        ("sample_fraction: 0.001", "sample_fraction: 1e-3"),
        ("sample_fraction: 1.0, plot: {dpi: 90}", "sample_fraction: 1, plot: {dpi: '90'}"),
        ("name: '2024', encodings: [factor]", "name: 2024, encodings: factor"),
        ("design: strobl2007", "design: strobl2007, effect: -0.0"),
        (
            CUSTOM + "{a: {}, b: {}}, interactions: {a*b: 1.0}",
            CUSTOM + "{b: , a: {levels: '2', follows: 'null'}}, interactions: {b * a: '1'}",
        ),
    ],
)
def test_spelling_does_not_change_what_is_hashed(plain, respelt):
    assert hashed_text(parse(plain)) == hashed_text(parse(respelt))


def test_mappings_merge_and_lists_replace():
    study = parse("plot: {dpi: 90}, mtry: [3]", base="plot: {format: svg}, mtry: [1, 2]")
    assert (study.plot.dpi, study.plot.format, study.settings["mtry"]) == (90, "svg", [3])


def test_another_design_or_other_variables_start_afresh():
    base = "rows: 77, max_levels: 5, trees: 9"
    assert parse("design: levels", base).settings["rows"] == 77
    switched = parse("design: strobl2007", base).settings
    assert (switched["rows"], switched["trees"]) == (120, 9)
    custom = parse("variables: {c: {}}", CUSTOM + "{a: {}, b: {}}, interactions: {a*b: 1}")
    assert list(custom.settings["variables"]) == ["c"]


def test_mtry_counts_one_hot_columns():
    assert parse("mtry: 527, encodings: [onehot]").cells[0].forest["mtry"] == 527


@pytest.mark.parametrize(
    ("overrides", "expected"),
    [
        ("tres: 5", ["tres: 5", "did you mean trees"]),
        ("plot: {dip: 5}", ["plot.dip: 5", "dpi, format"]),
        ("plot: 5", ["plot: 5", "a mapping"]),
        ("importances: [gin]", ['importances: "gin"', "did you mean gini"]),
        ("design: strobl", ['design: "strobl"', "did you mean strobl200"]),
        ("design: [levels, li2019]", ["design: [", "one of levels"]),
        ("effect: 0.1", ["effect: 0.1", "only with design strobl2007"]),
        ("trees: 0", ["trees: 0", "at least 1"]),
        ("trees: true", ["trees: true", "whole number"]),
        ("trees: 2.5", ["trees: 2.5", "whole number"]),
        ("trees: [5, many]", ['trees: "many"', "whole number"]),
        ("trees: {a: [1]}", ["trees: {", "whole number"]),
        ("trees: []", ["trees: []", "at least one"]),
        ("trees: [5, '5']", ["trees: [5, 5]", "repeated"]),
        ("replace: maybe", ['replace: "maybe"', "true or false"]),
        ("job_seconds: .nan", ["job_seconds: NaN", "a number"]),
        ("encodings: []", ["encodings: []", "not empty"]),
        ("encodings: [factor, factor]", ["encodings: [", "repeated"]),
        ("mtry: [3, 32]", ["mtry: 32", "1 to 31"]),
        ("mtry: 528, encodings: [onehot]", ["mtry: 528", "1 to 527"]),
        ("min_levels: [2, 40]", ["min_levels: 40", "max_levels (32)"]),
        ("name: a/b", ['name: "a/b"', "not a path"]),
        ("name: ..", ['name: ".."', "not a path"]),
        ("name: 'a{b}'", ['name: "a{b}"', "folder name"]),
        ("engine: [rfbias, sklearn]", ["importances: ", "gini with engine sklearn"]),
        ("engine: sklearn, importances: gini, encodings: factor", ["encodings: [", "gini can do"]),
        ("importances: [lightgbm]", ["importances: ", "did you mean lightgbm_"]),
        ("importances: ['absent:f']", ["absent:f", "no absent.py"]),
        ("methods: {gini: {trees: 3}}", ['methods: "gini"', "your own methods"]),
        ("replace: false, sample_fraction: 1", ["sample_fraction: 1", "out-of-bag"]),
        ("rows: 3000000", ["rows: 3000000", "2,000,000"]),
        ("max_levels: 1000", ["max_levels: 1000", "onehot", "50,000"]),
        ("seeds: 1000001", ["seeds: 1000001", "1,000,000"]),
        ("seeds: 1000000", ["seeds: 1000000", "200,000,000"]),
        (f"trees: {list(range(1, 301))}", ["300 trees", "2,000"]),
        ("design: custom", ["Missing setting variables", "a mapping"]),
        (CUSTOM + "[a, b]", ["variables:", "a mapping"]),
        (CUSTOM + "{a: [null]}", ["variables.a: [null]", "a mapping"]),
        (CUSTOM + "{a: {level: 3}}", ["variables.a.level: 3", "did you mean levels"]),
        (CUSTOM + "{a: {levels: [3, 1]}}", ["variables.a.levels: 1", "at least 2"]),
        (CUSTOM + "{a: {kind: numeric, levels: 3}}", ["variables.a.levels: 3", "ordered"]),
        (CUSTOM + "{a: {follows: a}}", ['variables.a.follows: "a"', "another variable"]),
        (CUSTOM + "{a: {per_subject: true}}", ["variables.a.per_subject", "with subjects"]),
        (CUSTOM + "{a: {copies: 2}, a_1: {}}", ['variables: "a_1"', "copy"]),
        (CUSTOM + "{1: {levels: [2, 3]}}", ['variables: "1"', "letters"]),
        (CUSTOM + "{a: {}}, classes: 4", ["classes: 4", "multiclass"]),
        (CUSTOM + "{a: {}}, interactions: {a*b: 1}", ['interactions.a*b: "b"', "one of a"]),
        (CUSTOM + "{a: {}, b: {}}, interactions: {a*b: 1, b*a: 2}", ["interactions", "once"]),
    ],
    ids=lambda value: value[:70] if isinstance(value, str) else "",
)
def test_bad_config_gets_one_line_with_the_key_the_value_and_the_rule(overrides, expected):
    with pytest.raises(InputError) as caught:
        parse(overrides)
    message = str(caught.value)
    assert "\n" not in message
    assert all(part in message for part in expected), message


def test_validate_serves_any_model():
    class Own(Options):
        column: str | None = None
        refits: int = 0

    assert validate(Own, {"column": "None", "refits": "3"}) == Own(column="None", refits=3)
    with pytest.raises(InputError, match=r"audit\.refits: true"):
        validate(Own, {"refits": True}, under="audit")


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (b"trees: [1\nrows: 2", "not valid YAML at line 2"),
        (b"plot:\n  dpi: 1\n  dpi: 2", 'line 3: found duplicate key "dpi"'),
        (b"- trees", "must hold `key: value` lines"),
        (b"name: caf\xe9", "not valid YAML"),
        (None, "Cannot read"),
    ],
)
def test_unreadable_yaml_is_explained(tmp_path, content, expected):
    path = tmp_path / "config.yaml"
    if content is not None:
        path.write_bytes(content)
    with pytest.raises(InputError, match=expected):
        read_yaml(path)
