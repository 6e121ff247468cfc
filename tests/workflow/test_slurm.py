"""Studies and audits on a real Slurm without an accounting database: `pytest -m slurm`."""

import json
import shutil
import sys
from types import SimpleNamespace

import pandas as pd
import pytest

from rfbias.audits.config import parse_audit
from rfbias.audits.plan import plan_audit
from rfbias.studies.config import parse_study
from rfbias.studies.plan import StudyPlan
from running import ROOT, blocks_in
from slurm_cluster import running_cluster

pytestmark = pytest.mark.slurm

SNAKEMAKE = (sys.executable, "-m", "snakemake")
RFBIAS = (sys.executable, "-m", "rfbias")
LIBRARY = {"PYTHONPATH": str(ROOT / "workflow")}
POLL_OFTEN = ("--slurm-init-seconds-before-status-checks=1", "--seconds-between-status-checks=1")

STUDY = {"seeds": 4, "trees": 5, "max_levels": 6, "encodings": ["factor"], "block_size": 2}
STUDY |= {"importances": ["gini"], "replace": False, "plot": {"dpi": 50, "format": "png"}}
# Queued jobs get these through two shells, and must arrive at the same cache keys.
STUDY_WORDS = ("--config", *(f"{key}={json.dumps(value)}" for key, value in STUDY.items()))
IMPORTANCES = "results/levels/importances.parquet"
AUDIT = {"target": "readmitted", "trees": 20, "refits": 19}


@pytest.fixture(scope="module")
def cluster():
    with running_cluster() as cluster:
        yield cluster


def submitted_by(cluster, *command, **options):
    earlier = len(cluster.jobs())
    cluster.run(*command, **options)
    return cluster.jobs()[earlier:]


@pytest.fixture(scope="module")
def study(cluster, tmp_path_factory):
    """`snakemake --profile profiles/slurm` in a checkout, with one attempt made to fail."""
    folder = tmp_path_factory.mktemp("study") / "a $checkout"
    for name in ("workflow", "scripts", "profiles"):
        shutil.copytree(ROOT / name, folder / name)
    for name in ("Snakefile", "config.yaml"):
        shutil.copy(ROOT / name, folder)
    cluster.fail_next_job()
    command = (*SNAKEMAKE, "--profile", "profiles/slurm", *POLL_OFTEN, *STUDY_WORDS)
    return SimpleNamespace(folder=folder, jobs=submitted_by(cluster, *command, cwd=folder))


@pytest.fixture(scope="module")
def audit(cluster, tmp_path_factory):
    folder = tmp_path_factory.mktemp("audit")
    shutil.copy(ROOT / "examples/patients.csv", folder / "my table.csv")
    words = (*RFBIAS, "audit", "my table.csv", *(f"--{k}={v}" for k, v in AUDIT.items()))
    # First, so that the queued jobs find their kernels compiled.
    cluster.run(*words, "--out", "local", "--cores", "2", cwd=folder, **LIBRARY)
    queued = ("--out", "on slurm", "--profile", "slurm", "--", *POLL_OFTEN)
    partition = ("--default-resources", "slurm_partition=other")
    jobs = submitted_by(cluster, *words, *queued, *partition, cwd=folder, **LIBRARY)
    return SimpleNamespace(folder=folder, jobs=jobs)


def assert_same_table(first, second):
    pd.testing.assert_frame_equal(pd.read_parquet(first), pd.read_parquet(second), check_exact=True)


def test_a_study_gives_the_values_of_a_local_run(cluster, study, tmp_path):
    words = (*RFBIAS, "run", "--cores", "2", *STUDY_WORDS)
    assert not submitted_by(cluster, *words, cwd=tmp_path, **LIBRARY)
    assert_same_table(study.folder / IMPORTANCES, tmp_path / IMPORTANCES)
    assert (study.folder / "results/levels/report.html").exists()


def test_only_fits_are_queued_and_they_ask_for_the_estimate(study):
    plan = StudyPlan(parse_study({}, STUDY))
    cost = plan.fit_cost(next(iter(plan.cells)), 2)
    first_attempts = [(job.rule, job.cpus, job.megabytes, job.minutes) for job in study.jobs[:-1]]
    assert first_attempts == [("fit", 1, cost.memory(1), cost.minutes(1))] * 2


def test_a_retry_asks_for_twice_the_memory_and_time(study):
    (failed,) = (job for job in study.jobs if job.state != "COMPLETED")
    retry = study.jobs[-1]
    assert (retry.comment, retry.state) == (failed.comment, "COMPLETED")
    assert (retry.megabytes, retry.minutes) == (2 * failed.megabytes, 2 * failed.minutes)


def test_rfbias_run_queues_only_the_new_seeds(cluster, study, tmp_path):
    shutil.copytree(study.folder / "results", tmp_path / "results")
    (tmp_path / "config.yaml").write_text(json.dumps(STUDY | {"seeds": 6}))
    words = (*RFBIAS, "run", "--profile", "slurm", *POLL_OFTEN)
    (job,) = submitted_by(cluster, *words, cwd=tmp_path, **LIBRARY)
    assert job.comment.endswith("_4_6")
    assert set(pd.read_parquet(tmp_path / IMPORTANCES)["seed"]) == set(range(6))


def test_an_audit_gives_the_values_of_a_local_run(audit):
    assert_same_table(*(audit.folder / out / "variables.parquet" for out in ("on slurm", "local")))
    assert {path.name for path in audit.folder.iterdir()} == {"my table.csv", "local", "on slurm"}
    assert not list(audit.folder.rglob("*.npz")), "a copy of the data was left behind"


def test_each_stage_of_an_audit_is_queued_once_with_its_estimate(audit, tmp_path):
    places = {"file": str(audit.folder / "my table.csv"), "out": str(tmp_path)}
    plan = plan_audit(parse_audit(AUDIT | places))
    assert sorted(job.rule for job in audit.jobs) == sorted(plan.stages)
    for job in audit.jobs:
        cost = plan.cost(job.rule, range(plan.variables))
        assert (job.state, job.partition, job.cpus) == ("COMPLETED", "other", 1)
        assert (job.megabytes, job.minutes) == (cost.memory(1), cost.minutes(1))


@pytest.mark.parametrize("product", ["study", "audit"])
def test_sbatchs_refusal_is_shown(cluster, tmp_path, product):
    table = ROOT / "examples/patients.csv"
    words = {
        "study": ("run", "--profile=slurm", *STUDY_WORDS),
        "audit": ("audit", table, "--target=readmitted", "--out=out", "--profile=slurm", "--"),
    }[product]
    refused = (*POLL_OFTEN, "--retries=0", "--default-resources", "slurm_partition=absent")
    output = cluster.run(*RFBIAS, *words, *refused, cwd=tmp_path, timeout=90, status=1, **LIBRARY)
    assert "invalid partition specified: absent" in output


def test_a_job_that_sacct_shows_as_cancelled_by_a_user_ends_the_run(cluster, tmp_path):
    """This cluster keeps no accounts, so its sacct is a stand-in."""
    sacct = tmp_path / "sacct"
    sacct.write_text("#!/bin/sh\nsqueue -h --states=all -o '%i|CANCELLED by 1000'\n")
    sacct.chmod(0o700)
    path = f"{tmp_path}:{cluster.environment['PATH']}"
    words = ("run", "--profile=slurm", "--slurm-status-command=sacct", "--retries=0", *POLL_OFTEN)
    output = cluster.run(
        *RFBIAS, *words, *STUDY_WORDS, cwd=tmp_path, timeout=90, status=1, PATH=path, **LIBRARY
    )
    assert "SLURM status is: 'CANCELLED'" in output


def test_a_users_design_and_test_give_the_values_of_a_local_run(cluster, tmp_path):
    for name, code in zip(
        ("design.py", "mine.py"), blocks_in("your-paper.md", "python"), strict=True
    ):
        (tmp_path / name).write_text(code)
    config = {"design": "design:draw", "seeds": 4, "importances": [], "tests": "mine:test"}
    (tmp_path / "config.yaml").write_text(json.dumps(config | {"plot": {"dpi": 30}}))
    words = (*RFBIAS, "run", "--config", "effect=[0,0.5]")
    cluster.run(*words, "name=local", "--cores", "2", cwd=tmp_path, **LIBRARY)
    jobs = submitted_by(cluster, *words, "--profile", "slurm", *POLL_OFTEN, cwd=tmp_path, **LIBRARY)
    assert [job.state for job in jobs] == ["COMPLETED"] * 2
    assert_same_table(tmp_path / IMPORTANCES, tmp_path / "results/local/importances.parquet")
