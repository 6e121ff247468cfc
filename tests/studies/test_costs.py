"""Properties of the estimates. Their accuracy depends on the machine, and is not tested."""

import pytest

from rfbias.forest.settings import ForestSettings
from rfbias.measures.needs import CLUSTER_JOB_SECONDS, Cost, forest_cost
from rfbias.storage.blocks import span_of
from rfbias.studies.config import parse_study
from rfbias.studies.methods import resolve
from rfbias.studies.plan import StudyPlan
from rfbias.tables.dataset import Shape


def cost(
    rows=1000,
    variables=20,
    levels=8,
    classes=2,
    encoding="factor",
    trees=100,
    threads=1,
    engine="rfbias",
):
    shape = Shape(rows, ("categorical",) * variables, (levels,) * variables, classes)
    return forest_cost(
        shape, encoding, ForestSettings(trees=trees), threads, resolve("gini", False, engine, {})
    )


def plan(**config):
    one_cell = {"seeds": 100_000, "trees": 1000, "encodings": ["factor"], "importances": ["gini"]}
    return StudyPlan(parse_study({}, one_cell | config))


def fit_costs(plan):
    return [plan.fit_cost(b.parent.name, len(span_of(b))) for b in plan.blocks(on_cluster=True)]


@pytest.fixture(autouse=True)
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("more", [{"rows": 10_000}, {"variables": 200}, {"engine": "sklearn"}])
def test_time_and_memory_grow_with_the_data(more):
    assert cost(**more).seconds > cost().seconds
    assert cost(**more).megabytes > cost().megabytes


@pytest.mark.parametrize(
    "more", [{"trees": 1000}, {"levels": 500}, {"classes": 5}, {"encoding": "onehot"}]
)
def test_time_grows_with_the_work(more):
    assert cost(**more).seconds > cost().seconds


def test_memory_grows_with_threads_but_not_with_trees():
    assert cost(threads=8).megabytes > cost().megabytes == cost(trees=10_000).megabytes


def test_scikit_learn_needs_memory_for_every_tree():
    assert cost(engine="sklearn", trees=1000).megabytes > cost(engine="sklearn").megabytes


@pytest.mark.parametrize("job", [Cost(0, 0), Cost(601.5, 1234.5)])
def test_a_request_has_room_to_spare_and_doubles_on_each_retry(job):
    assert 60 * job.minutes(1) > 2 * job.seconds
    assert job.memory(1) > job.megabytes
    for request in (job.minutes, job.memory):
        assert isinstance(request(1), int)
        assert [request(2), request(3)] == [2 * request(1), 4 * request(1)]


def test_cluster_jobs_are_larger_and_near_their_aim():
    assert 10 * len(plan().blocks(True)) < len(plan().blocks(False))
    for job in fit_costs(plan()):
        assert CLUSTER_JOB_SECONDS / 2 < job.seconds <= CLUSTER_JOB_SECONDS


def test_job_seconds_sets_the_size_anywhere():
    assert plan(job_seconds=60).blocks(True) == plan(job_seconds=60).blocks(False)


def test_a_forest_longer_than_the_aim_gets_a_job_and_the_time_it_needs():
    jobs = list(fit_costs(plan(seeds=3, rows=1_000_000, trees=10_000)))
    assert len(jobs) == 3
    assert all(60 * job.minutes(1) > job.seconds > CLUSTER_JOB_SECONDS for job in jobs)
