"""The audit's score: noise is on a normal scale, and what matters rises above it."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.metrics import roc_auc_score

import rfbias
from rfbias.audits.config import AnalysisOptions
from rfbias.audits.inquiry import Inquiry
from rfbias.audits.run import run_stages
from rfbias.measures.score import smooth_forest
from rfbias.studies.designs.catalogue import simulate


def scores_of(design, seed):
    simulation = simulate(design, seed)
    options = AnalysisOptions(seed=seed, trees=200)
    inquiry = Inquiry.of(simulation.dataset, seed)
    found = run_stages(inquiry, options, ["sets", "scores"])
    in_order = pd.Series(found["score"], inquiry.dataset.names)[list(simulation.dataset.names)]
    return in_order.to_numpy(), simulation.relevant


def score(X, y, seed):
    return rfbias.importance(X, y, "score", seed=seed)["score"].to_numpy()


@pytest.mark.slow
def test_noise_scores_are_centred_and_equally_spread_at_every_level_count():
    scores = np.array([scores_of({"design": "strobl2007"}, seed)[0] for seed in range(250)])
    assert (np.abs(scores.mean(axis=0)) < 4 * scores.std(axis=0) / 250**0.5).all()
    assert scores.std(axis=0).max() < 1.6 * scores.std(axis=0).min()


@pytest.mark.slow
def test_the_score_beats_the_published_measures_on_their_designs():
    strobl = [scores_of({"design": "strobl2007", "effect": 0.1}, seed) for seed in range(150)]
    assert np.mean([truly[score.argmax()] for score, truly in strobl]) > 0.6  # randomForest: 0.497
    li = [scores_of({"design": "li2019"}, seed) for seed in range(40)]
    assert np.mean([roc_auc_score(truly, score) for score, truly in li]) > 0.762  # MDI-oob


@pytest.mark.slow
@pytest.mark.parametrize(("width", "tables"), [(20, 50), (2000, 1)])
def test_noise_has_no_longer_a_tail_than_a_standard_normal(width, tables):
    rng = np.random.default_rng(0)
    scores = np.concatenate(
        [score(rng.normal(size=(300, width)), rng.random(300) < 0.5, s) for s in range(tables)]
    )
    for bar in (2, 3, 4, 5):
        assert (scores > bar).sum() <= stats.binom.isf(0.002, scores.size, stats.norm.sf(bar))
    assert scores.max() > 2


@pytest.mark.slow
@pytest.mark.parametrize(("rows", "exposed", "risk"), [(7874, 120, 1), (500, 22, 0.9)])
def test_a_rare_exposure_scores_with_every_seed(rows, exposed, risk):
    rng = np.random.default_rng(1)
    marker = np.arange(rows) < exposed
    X = np.column_stack([marker, rng.normal(size=(rows, 8))])
    y = rng.random(rows) < np.where(marker, risk, 0.3)
    scores = np.array([score(X, y, seed) for seed in range(4)])
    assert (scores.argmax(axis=1) == 0).all()
    assert scores[:, 0].min() > max(3, 0.7 * scores[:, 0].max())


def test_the_work_of_a_wide_table_grows_with_its_columns_alone():
    dataset = simulate({"design": "strobl2007"}, 0).dataset
    assert len({smooth_forest(dataset, width, 1, 0.25).mtry for width in (1000, 50_000)}) == 1


def test_a_tall_table_gets_fewer_trees_unless_they_are_asked_for():
    usual, asked = AnalysisOptions(), AnalysisOptions(trees=300)
    assert [usual.trees_for(rows) for rows in (50, 10_000, 25_000, 10**6)] == [500, 500, 200, 100]
    assert {asked.trees_for(rows) for rows in (50, 10**6)} == {300}
