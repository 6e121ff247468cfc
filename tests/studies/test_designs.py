"""Each design draws what its definition says."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import make_friedman1

from rfbias.studies.designs.catalogue import DESIGNS, settings_of, simulate
from running import plan_of

LARGE = 40_000
MIXED = {"a": {"kind": "numeric"}, "b": {"kind": "ordered", "levels": 5, "copies": 2}, "c": {}}


def draw(design, rows=LARGE, seed=0, **parameters):
    return simulate({"design": design, "rows": rows, **parameters}, seed)


def columns(simulation):
    return dict(zip(simulation.dataset.names, simulation.dataset.values, strict=True))


def relevant(simulation):
    return set(np.array(simulation.dataset.names)[simulation.relevant])


def linear_fit(predictors, target):
    matrix = np.column_stack([*predictors, np.ones(len(target))])
    coefficients = np.linalg.lstsq(matrix, target)[0]
    return coefficients[:-1], np.std(target - matrix @ coefficients)


def assert_logistic(target, logit):
    for part in np.array_split(np.argsort(logit, kind="stable"), 5):
        expected = np.mean(1 / (1 + np.exp(-logit[part])))
        assert target[part].mean() == pytest.approx(expected, abs=0.02)


@pytest.mark.parametrize("name", [name for name in DESIGNS if name != "table"])
def test_data_matches_its_shape_and_depends_on_the_seed_alone(name):
    design = {"design": name, "rows": 50} | ({"variables": MIXED} if name == "custom" else {})
    size, first = settings_of(design).shape(), simulate(design, 1)
    data = first.dataset
    assert data.values.shape == (len(data.names), 50) == (len(size.kinds), size.rows)
    assert data.values.dtype == data.target.values.dtype == np.float64
    assert (data.kinds, data.target.classes, tuple(first.levels)) == (
        size.kinds,
        size.classes,
        size.levels,
    )
    assert first.relevant.shape == first.levels.shape
    for kind, levels, values in zip(size.kinds, size.levels, data.values, strict=True):
        assert levels == 50 if kind == "numeric" else set(values) <= set(range(levels))

    again, other = simulate(design, 1).dataset, simulate(design, 2).dataset
    assert np.array_equal(data.values, again.values) and np.array_equal(
        data.target.values, again.target.values
    )
    assert not np.array_equal(data.values, other.values)


def test_levels_are_uniform_noise_beside_a_fair_coin():
    simulation = draw("levels")
    assert list(simulation.levels) == list(range(2, 33))
    assert not simulation.relevant.any()
    assert simulation.dataset.target.values.mean() == pytest.approx(0.5, abs=0.01)
    for levels, values in zip(simulation.levels, simulation.dataset.values, strict=True):
        assert np.bincount(values.astype(int)) == pytest.approx([LARGE / levels] * levels, rel=0.15)
        assert abs(np.corrcoef(values, simulation.dataset.target.values)[0, 1]) < 0.02


def test_levels_with_a_regression_target():
    data = draw("levels", max_levels=3, target="regression").dataset
    assert (data.target.classes, data.target.values.std()) == (0, pytest.approx(1, abs=0.02))


@pytest.mark.parametrize(("agreement", "equal"), [(1, 1), (0.75, 0.875)])
def test_correlated_copies_take_the_label_or_toss_a_coin(agreement, equal):
    simulation = draw("correlated", copies=3, agreement=agreement)
    shares = (simulation.dataset.values == simulation.dataset.target.values).mean(axis=1)
    assert shares == pytest.approx([0.5] * 5 + [equal] * 3, abs=0.01)
    assert relevant(simulation) == {"copy_1", "copy_2", "copy_3"}


@pytest.mark.parametrize(("effect", "matters"), [(0, set()), (0.2, {"X2"})])
def test_strobl2007_moves_the_label_by_x2(effect, matters):
    simulation = draw("strobl2007", effect=effect)
    x2, target = columns(simulation)["X2"], simulation.dataset.target.values
    assert list(simulation.levels) == [LARGE, 2, 4, 10, 20]
    means = [target[x2 == code].mean() for code in (0, 1)]
    assert means == pytest.approx([0.5 - effect, 0.5 + effect], abs=0.015)
    assert relevant(simulation) == matters


def test_strobl2008_is_linear_with_one_correlated_block():
    simulation = draw("strobl2008")
    expected = np.eye(12)
    expected[:4, :4] = 0.9 + 0.1 * np.eye(4)
    assert np.cov(simulation.dataset.values) == pytest.approx(expected, abs=0.03)
    coefficients, noise = linear_fit(simulation.dataset.values, simulation.dataset.target.values)
    assert coefficients == pytest.approx([5, 5, 2, 0, -5, -5, -2, 0, 0, 0, 0, 0], abs=0.03)
    assert noise == pytest.approx(0.5, abs=0.01)
    assert relevant(simulation) == {"X1", "X2", "X3", "X5", "X6", "X7"}


def test_li2019_depends_on_five_of_the_first_ten():
    simulation = draw("li2019")
    values, j = simulation.dataset.values, np.arange(1, 51)
    assert np.array_equal(values.max(axis=1), j)
    assert set(simulation.dataset.kinds) == {"ordered"}
    assert simulation.relevant.sum() == simulation.relevant[:10].sum() == 5
    signal = (values / j[:, None])[simulation.relevant].mean(axis=0)
    assert_logistic(simulation.dataset.target.values, 2 * signal)


def test_custom_states_the_probe_design():
    terms = {"s": (2, 2.5), "a": (4, 0.7), "b": (10, 0.9), "c": (32, 1.2), "noise": (20, 0)}
    variables = {name: {"levels": k, "effect": effect} for name, (k, effect) in terms.items()}
    simulation = draw("custom", variables=variables)
    x = columns(simulation)
    logit = sum(effect * (x[name] % 2 - 0.5) for name, (_, effect) in terms.items())
    assert_logistic(simulation.dataset.target.values, logit)
    assert relevant(simulation) == set("sabc")


def test_custom_interaction_has_no_main_effects():
    simulation = draw("custom", variables={"a": {}, "b": {}, "c": {}}, interactions={"a*b": 6})
    x, target = columns(simulation), simulation.dataset.target.values
    assert_logistic(target, 6 * (x["a"] - 0.5) * (x["b"] - 0.5))
    assert linear_fit(x.values(), target)[0] == pytest.approx([0, 0, 0], abs=0.02)
    assert relevant(simulation) == {"a", "b"}


def test_custom_keeps_the_share_of_positives_beside_a_strong_effect():
    variables = {"a": {"kind": "numeric", "effect": 3}}
    target = draw("custom", variables=variables, positives=0.03).dataset.target.values
    assert target.mean() == pytest.approx(0.03, abs=0.003)
    tiny = draw("custom", rows=4, variables=variables, positives=1e-6).dataset
    assert (tiny.target.values.sum(), tiny.target.classes) == (0, 2)


def test_custom_regression_terms():
    variables = {
        "a": {"kind": "numeric", "effect": 2, "copies": 2},
        "b": {"kind": "ordered", "levels": 5, "effect": -4},
    }
    data = draw("custom", variables=variables, target="regression", noise=0.3).dataset
    coefficients, noise = linear_fit(data.values, data.target.values)
    assert [*coefficients, noise] == pytest.approx([2, 2, -1, 0.3], abs=0.01)


def test_custom_multiclass_is_a_softmax():
    data = draw("custom", variables={"a": {"effect": 4}}, target="multiclass").dataset
    counts = np.bincount(data.target.values[data.values[0] == 1].astype(int))
    odds = np.exp([-1, 0, 1])
    assert counts / counts.sum() == pytest.approx(odds / odds.sum(), abs=0.015)


def test_custom_correlation_imbalance_and_gaps():
    variables = {
        "a": {"kind": "numeric", "copies": 2, "correlation": 0.6},
        "after": {"kind": "numeric", "follows": "z", "correlation": -0.8},
        "gappy": {"missing": 0.2},
        "skewed": {"levels": 3, "imbalance": 4},
        "z": {"kind": "numeric"},
    }
    x = columns(draw("custom", variables=variables))
    assert np.corrcoef(x["a_1"], x["a_2"])[0, 1] == pytest.approx(0.6, abs=0.02)
    assert np.corrcoef(x["after"], x["z"])[0, 1] == pytest.approx(-0.8, abs=0.02)
    assert np.isnan(x["gappy"]).mean() == pytest.approx(0.2, abs=0.01)
    assert np.bincount(x["skewed"].astype(int)) / LARGE * 7 == pytest.approx([4, 2, 1], abs=0.07)


def test_custom_subjects_share_an_effect_and_their_constant_variables():
    variables = {"sex": {"per_subject": True, "missing": 0.1}, "visit": {"levels": 10}}
    design = {"target": "regression", "noise": 0, "subjects": 400, "subject_effect": 2}
    data = draw("custom", rows=4000, variables=variables, **design).dataset
    assert np.array_equal(data.groups, np.repeat(np.arange(400), 10))
    sex, visit, target = np.nan_to_num([*data.values, data.target.values], nan=-1).reshape(
        3, 400, 10
    )
    assert not np.ptp(sex, axis=1).any() and not np.ptp(target, axis=1).any()
    assert np.ptp(visit, axis=1).all()
    assert target.std() == pytest.approx(2, rel=0.15)


def test_custom_ignores_the_order_in_which_variables_are_written():
    first = draw("custom", rows=20, variables={"x10": {}, "x9": {"levels": 5}}).dataset
    second = draw("custom", rows=20, variables={"x9": {"levels": 5}, "x10": {}}).dataset
    assert first.names == second.names == ("x9", "x10")
    assert np.array_equal(first.values, second.values)


def borrowers(simulation):
    return set(np.array(simulation.dataset.names)[simulation.borrows])


def test_friedmans_function_is_scikit_learns():
    class Given(np.random.RandomState):
        def uniform(self, size):
            return data.values.T

    data = draw("friedman1", 100, noise=0).dataset
    assert data.target.values == pytest.approx(make_friedman1(100, random_state=Given())[1])


def test_bleschs_first_two_variables_only_borrow():
    drawn = draw("blesch2023")
    x, y = columns(drawn), drawn.dataset.target.values
    means = pd.Series(y - x["X4"] / 2).groupby(x["X3"]).mean()
    assert sorted(means) == pytest.approx(np.linspace(-0.5, 0.5, 10), abs=0.06)
    assert (relevant(drawn), borrowers(drawn)) == ({"X3", "X4"}, {"X1", "X2"})


def test_chammas_slopes_are_those_of_its_true_variables():
    drawn = draw("chamma2023")
    slopes, _ = linear_fit(drawn.dataset.values, drawn.dataset.target.values)
    assert ((abs(slopes) > 0.25) == drawn.relevant).all() and drawn.relevant.sum() == 20


def test_lis_true_variables_can_come_from_all_fifty():
    assert np.any([draw("li2019", 10, s, true_among=50).relevant for s in range(60)], 0).all()


@pytest.mark.parametrize("form", ["square", "step", "sine"])
def test_a_nonlinear_term_has_unit_variance(form):
    variables = {"x": {"kind": "numeric", "effect": 1, "form": form}}
    data = draw("custom", target="regression", noise=0, variables=variables).dataset
    y = data.target.values
    assert (y.mean(), y.var()) == pytest.approx((0, 1), abs=0.05)
    assert abs(np.corrcoef(data.values[0], y)[0, 1]) < 0.85


def test_a_variable_borrows_just_when_it_correlates_with_a_true_one():
    numeric = {"kind": "numeric"}
    variables = {
        "leader": numeric | {"copies": 2},
        "true": numeric | {"follows": "leader", "correlation": 0.6, "effect": 1},
        "sibling": numeric | {"follows": "leader", "correlation": -0.5},
        "block": numeric | {"copies": 2, "correlation": 0.5},
        "stray": numeric | {"follows": "leader"},
    }
    drawn = draw("custom", variables=variables)
    x = columns(drawn)
    linked = {name for name in x if abs(np.corrcoef(x[name], x["true"])[0, 1]) > 0.05}
    assert borrowers(drawn) == linked - {"true"} == {"leader_1", "sibling"}


@pytest.fixture
def real(folder):
    rng = np.random.default_rng(0)
    age, noise, other = rng.normal(size=(3, 2000))
    frame = pd.DataFrame({"age": age, "grey": age + noise > 0, "other": other, "note": noise})
    frame.assign(ill=age > 1).to_csv("t.csv", index=False)
    return {"design": "table", "file": "t.csv", "target": "ill", "reading": {"drop": ["note"]}}


def test_a_tables_own_target_is_shuffled(real):
    drawn = simulate(real, 0)
    y, frame = drawn.dataset.target.values, pd.read_csv("t.csv")
    assert drawn.dataset.names == ("age", "grey", "other") and y.sum() == frame["ill"].sum()
    assert abs(np.corrcoef(y, frame["age"])[0, 1]) < 0.07 and not relevant(drawn)


def test_declared_effects_act_on_a_tables_columns(real):
    drawn = simulate(real | {"effects": {"grey": 2}}, 0)
    grey, y = columns(drawn)["grey"], drawn.dataset.target.values
    assert (y[grey == 0].mean(), y[grey == 1].mean()) == pytest.approx((0.27, 0.73), abs=0.04)
    assert (relevant(drawn), borrowers(drawn)) == ({"grey"}, {"age"})


def test_a_tables_content_is_in_the_key(real):
    first, text = plan_of(real).blocks(), Path("t.csv").read_text()
    Path("t.csv").write_text(text)
    assert plan_of(real).blocks() == first
    Path("t.csv").write_text(text.replace("True", "False", 1))
    assert not set(plan_of(real).blocks()) & set(first)
