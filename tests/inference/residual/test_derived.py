"""Columns that are computed from others, factors of many levels, blind spots and sizes."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.special import ndtri

import designs
import rfbias
from derived_designs import BLIND_SPOTS, DERIVED
from rfbias.inference.adjusting import adjusted_for_fdr
from rfbias.inference.residual.answers import ask
from rfbias.inference.residual.mixed_model import mixed_model
from rfbias.inference.residual.problem import Problem
from rfbias.inference.residual.related import Relations
from rfbias.inference.residual.target_model import Search
from rfbias.inference.residual.ways import nominated_partners, with_partners
from rfbias.tables.target import Target
from sizes import TRUTHS, covers

QUICKLY = {"trees": 20}


def rate(design, rows, seeds, **settings):
    """The share of data sets in which the derived column, the first, has p <= 0.05."""
    tables = (design(np.random.default_rng([s, 2027]), rows, **settings) for s in range(seeds))
    answers = [ask(table, [], only=table.names[:1])[0] for table in tables]
    return np.mean([answer.addition.p_value <= 0.05 for answer in answers])


def adding(design, seeds, only=()):
    """By column name, the share of data sets in which it adds."""
    found = []
    for table in (design(np.random.default_rng([seed, 18])) for seed in range(seeds)):
        answers = ask(table, [], only=only).items()
        found.append({table.names[v]: answer.addition.p_value <= 0.05 for v, answer in answers})
    return pd.DataFrame(found).mean()


def search_of(table):
    return Search(Problem.of(table), 1)


def is_within(share, trials, level):
    return stats.binom.sf(round(share * trials) - 1, trials, level) > 0.005


@pytest.mark.slow
@pytest.mark.parametrize("name", DERIVED)
def test_a_derived_column_does_not_add_but_a_real_part_of_it_does(name):
    seeds = 4 if "sum" in name else 10
    assert is_within(rate(DERIVED[name], 500, seeds), seeds, 0.1)
    assert rate(DERIVED[name], 1000, 4, part=0.4) >= 0.5


@pytest.mark.slow
@pytest.mark.parametrize("name", ["obesity flag", "tree of five leaves"])
def test_more_rows_do_not_make_a_derived_column_add(name):
    assert rate(DERIVED[name], 5000, 3) <= 1 / 3


@pytest.mark.slow
def test_a_derived_column_has_no_evidence_and_names_its_sources():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(1500, 4)), columns=["height", "weight", "age", "noise"])
    flag = 1.0 * (X["weight"] - X["height"] > 0.5)
    y = 2 * flag + X["age"] + rng.normal(size=1500)
    X["score"] = 2 * flag + rng.normal(size=1500) / 2
    found = rfbias.audit(X, y, **QUICKLY).variables.loc["score"]
    assert (found["verdict"], found["adds_verdict"]) == ("matters", "no evidence")
    assert set(found["stand_ins"].split(", ")) == {"height", "weight"}
    assert found["adds_low"] == 0 and found["adds"] < 0.005


@pytest.mark.slow
@pytest.mark.parametrize("name", BLIND_SPOTS)
def test_effects_with_no_average_slope_are_found(name):
    found = adding(BLIND_SPOTS[name], 5)
    nulls = found.filter(like="null")
    assert found["x"] >= 0.4 and found.drop(nulls.index).mean() >= 0.6
    assert is_within(nulls.mean(), 5 * len(nulls), 0.05)


def test_a_slope_that_varies_by_site_names_both():
    rng = np.random.default_rng(0)
    site, (dose, noise, error) = rng.integers(20, size=800), rng.normal(size=(3, 800))
    X = pd.DataFrame({"site": [f"s{each}" for each in site], "dose": dose, "noise": noise})
    found = rfbias.audit(X, np.linspace(-1, 1, 20)[site] * dose + error, **QUICKLY)
    assert found.variables["adds_verdict"].tolist() == ["adds", "adds", "no evidence"]
    assert found.partners == {"site": "dose", "dose": "site"}


@pytest.mark.slow
@pytest.mark.parametrize("levels", [12, 13, 64, 65, 300])
def test_a_regions_proxy_does_not_add_whatever_the_levels(levels):
    def design(rng):
        region, error = rng.integers(levels, size=1000), rng.normal(size=(2, 1000))
        effect = rng.normal(size=levels)[region]
        columns = {"region": designs.factor(region), "proxy": effect + error[0] / 2}
        return designs.table(columns, effect / 3 + error[1])

    assert is_within(adding(design, 20, ["proxy"])["proxy"], 20, 0.05)


@pytest.mark.slow
def test_of_two_overlapping_factors_only_the_true_one_adds():
    def design(rng):
        true = rng.integers(200, size=2000)
        twin = np.where(rng.random(2000) < 0.2, rng.integers(200, size=2000), true)
        columns = {"true": designs.factor(true), "twin": designs.factor(twin)}
        return designs.table(columns, rng.normal(size=200)[true] + rng.normal(size=2000))

    found = adding(design, 10)
    assert found["true"] == 1 and is_within(found["twin"], 10, 0.05)


@pytest.mark.slow
@pytest.mark.parametrize("is_class", [False, True])
def test_a_target_that_the_others_fit_exactly_leaves_nothing_to_add(is_class):
    a, b, c = np.random.default_rng(0).integers(6, size=(3, 1000))
    total = a + b + c
    table = designs.table(
        {"a": a, "b": b, "c": c, "odd": total % 2}, total > 7 if is_class else total + 0.0
    )
    *sources, odd = (answer.addition for answer in ask(table, []).values())
    assert all(each.p_value < 1e-6 for each in sources)
    assert odd.p_value == 1 and odd.share.value == 0 < odd.share.high < 0.01


@pytest.mark.slow
@pytest.mark.parametrize("name", ["tree of five leaves", "steep logistic", "steps", "linear"])
def test_the_interval_covers_the_true_size_and_is_neither_collapsed_nor_vast(name):
    shares, found = TRUTHS[name].shares(200_000), TRUTHS[name].estimates(1000, 6)
    covered, widths = covers(found, shares), found[..., 2] - found[..., 1]
    assert is_within(1 - covered.mean(), covered.size, 0.07)
    assert widths.min() > 0.005 and widths.max() < 0.25


def test_sparse_columns_have_intervals_with_a_width():
    rng = np.random.default_rng(0)
    counts = rng.poisson(5, (40, 100)) * (rng.random((40, 100)) < 0.02)
    columns = {f"taxon{j}": each for j, each in enumerate([*counts, *counts[:5]]) if each.any()}
    answers = ask(designs.table(columns, rng.random(100) < 0.5), []).values()
    assert min(answer.addition.share.high - answer.addition.share.low for answer in answers) > 0.01


def test_the_column_that_sets_many_small_classes_adds():
    rng, label = np.random.default_rng(0), np.arange(400) // 4
    columns = {"sets": rng.normal(size=100)[label] + rng.normal(size=400) / 2}
    table = designs.table(columns | {"noise": rng.normal(size=400)}, designs.factor(label))
    sets, noise = ask(table, []).values()
    assert max(sets.related_p, sets.addition.p_value) < 1e-6 < 0.01 < noise.related_p


@pytest.mark.slow
def test_many_weak_trends_are_found_about_as_often_as_by_their_own_test():
    rng = np.random.default_rng(0)
    risk, values = rng.normal(size=80), rng.normal(size=(600, 80))
    values[:200] += 0.6 * risk
    times, end = rng.exponential(np.exp(-1.5 * risk)), rng.exponential(2, 80)
    target = Target.censored(np.minimum(times, end), 1.0 * (times < end))
    table = designs.table({f"gene{j}": each for j, each in enumerate(values)}, risk, target=target)
    ours = np.array([answer.related_p for answer in ask(table, []).values()])
    simple = np.array([stats.pearsonr(each, target.values).pvalue for each in values])
    ours, simple = (adjusted_for_fdr(each) <= 0.05 for each in (ours, simple))
    assert ours[:200].sum() >= 0.75 * simple[:200].sum() > 20
    assert ours[200:].sum() <= 0.1 * ours.sum()


@pytest.mark.slow
@pytest.mark.parametrize("is_discrete", [False, True])
def test_no_answer_depends_on_the_order_of_rows_columns_or_levels(is_discrete):
    rng = np.random.default_rng(0)
    table = DERIVED["three of five"](rng, 500)
    values = np.vstack([table.values.round(0 if is_discrete else 9), rng.integers(40, size=500)])
    table = replace(
        table, names=(*table.names, "site"), kinds=(*table.kinds, "categorical"), values=values
    )
    values = np.vstack([values[:-1], rng.permutation(40)[values[-1].astype(int)]])
    other = replace(table, names=table.names[::-1], kinds=table.kinds[::-1], values=values[::-1])
    first, second = (
        [(each.related_p, each.addition.p_value, each.addition.share) for each in answers.values()]
        for answers in (ask(table, []), ask(other.take(rng.permutation(500)), []))
    )
    assert first == second[::-1]


@pytest.mark.slow
def test_a_factor_that_overlaps_the_groups_does_not_add():
    def design(rng):
        doctor = rng.integers(200, size=1000)
        ward = (doctor // 4 + rng.integers(3, size=1000)) % 50
        columns = {"doctor": designs.factor(doctor), "ward": designs.factor(ward)}
        y = rng.normal(size=200)[doctor] + rng.normal(size=1000)
        return designs.table(columns, y, groups=np.unique(doctor, return_inverse=True)[1])

    assert is_within(adding(design, 20, ["ward"])["ward"], 20, 0.05)


@pytest.mark.slow
def test_parts_of_a_mixture_that_are_computed_from_each_other_add_as_a_set():
    rng = np.random.default_rng(0)
    recipes = rng.dirichlet([2] * 5, 60)[rng.integers(60, size=900)]
    X = pd.DataFrame(recipes, columns=list("abcde"))
    X = X.drop(columns=["d", "e"]).assign(age=rng.normal(size=900))
    y = 8 * X["a"] - 8 * X["b"] + 4 * X["c"] + X["age"] + rng.normal(size=900) / 2
    found = rfbias.audit(X, y, independent=True, **QUICKLY).variables
    assert found["adds_verdict"].tolist() == [*["adds with its set"] * 3, "adds"]


def test_a_strong_predictor_of_a_class_makes_a_weak_one_easier_to_see():
    rng = np.random.default_rng(0)
    strong, weak = rng.integers(2, size=(2, 4000))
    y = rng.random(4000) < 0.05 + 0.82 * strong + 0.08 * weak
    table = designs.table({"strong": strong, "weak": weak}, y)
    relation = Relations(mixed_model(Problem.of(table), 1)).of({1: {}}, 1)[1]
    means = np.array([y[strong == level].mean() for level in (0, 1)])
    expected = stats.pearsonr(weak, y - means[strong]).pvalue
    assert ndtri(relation.beside_others) == pytest.approx(ndtri(expected), rel=0.1)


def test_a_product_is_checked_as_the_column_times_a_multiplier():
    rng = np.random.default_rng(0)
    dose, age, error = rng.normal(size=(3, 1000))
    search = search_of(designs.table({"dose": dose, "age": age}, dose * age + error))
    model = search.replacing([0])
    direction = with_partners(
        search,
        model,
        search.paired[0],
        [(v,) for v in nominated_partners(search, [0])],
        model.residuals(),
    )[0].direction()
    product = direction.values * direction.multiplier
    assert abs(np.corrcoef(direction.values, dose)[0, 1]) > 0.999
    assert np.corrcoef(product, dose * age)[0, 1] > 0.99


def test_the_summary_names_all_of_a_model_that_it_says_fits():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(300, 3)), columns=["twin", "weak", "noise"])
    y = 2 * X["twin"] + rng.normal(size=300)
    found = rfbias.audit(X, y, **QUICKLY)
    variables = found.variables.assign(adds_verdict="no evidence")
    told = str(replace(found, variables=variables, enough=["twin", "noise"]))
    assert "One model that fits uses “twin” and “noise”" in " ".join(told.split())
