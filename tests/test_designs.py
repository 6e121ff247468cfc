"""Each design draws what its definition says."""

import numpy as np
import pytest

from rfbias.studies.designs.catalogue import DESIGNS, shape, simulate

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


@pytest.mark.parametrize("name", DESIGNS)
def test_data_matches_its_shape_and_depends_on_the_seed_alone(name):
    design = {"design": name, "rows": 50} | ({"variables": MIXED} if name == "custom" else {})
    size, first = shape(design), simulate(design, 1)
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
