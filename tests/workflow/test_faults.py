"""A fault ends in the right results, or in a message that says what to do."""

import errno
import json
import os
from pathlib import Path

import numba
import pandas as pd
import pytest

from rfbias import InputError
from rfbias.audits.config import parse_audit
from rfbias.audits.plan import plan_audit
from rfbias.audits.source import TableSource
from rfbias.cli.workflow import snakemake_environment
from rfbias.forest.machine import compiled
from rfbias.storage import folders, job
from rfbias.studies import aggregate
from running import ROOT, TINY, fit, plan_of, snapshot, tabulate

pytestmark = pytest.mark.usefixtures("folder")


def full_disk(*_):
    raise OSError(errno.ENOSPC, "No space left on device")


def run_as_job(orders_file, output, monkeypatch):
    monkeypatch.setattr(job.signal, "signal", lambda *_: None)
    job.run_job(orders_file, str(output), "1", "job.log")


@pytest.mark.parametrize(
    "harm", [Path.unlink, lambda path: os.truncate(path, 100)], ids=["deleted", "truncated"]
)
def test_a_lost_block_alone_is_computed_again(harm):
    config = TINY | {"block_size": 2}
    expected, (kept, lost) = tabulate(config), plan_of(config).blocks()
    harm(lost)
    assert [block for block in plan_of(config).blocks() if block.exists()] == [kept]
    pd.testing.assert_frame_equal(tabulate(config), expected)


def test_a_corrupted_block_is_reported_and_earlier_results_survive():
    expected, plan = tabulate(TINY), plan_of(TINY)
    before = snapshot(plan.folder)
    (block,) = plan.blocks()
    block.write_bytes(block.read_bytes()[:100] + bytes(8) + block.read_bytes()[108:])
    with pytest.raises(InputError, match=r"damaged.*Run the same command again"):
        tabulate(TINY | {"seeds": 3})
    del before[block]
    assert snapshot(plan.folder) == before
    pd.testing.assert_frame_equal(tabulate(TINY), expected)


def test_a_full_disk_is_explained_and_leaves_earlier_results_whole(monkeypatch):
    tabulate(TINY)
    plan = fit(TINY | {"seeds": 3})
    before = snapshot(plan.folder)
    monkeypatch.setattr(aggregate, "as_csv", full_disk)
    with pytest.raises(SystemExit, match=r"disk or quota is full.*finished work is kept"):
        run_as_job(job.write_orders(**plan.tables.orders), plan.tables.marker, monkeypatch)
    assert snapshot(plan.folder) == before


def test_a_result_that_was_cut_short_is_asked_for_again():
    tabulate(TINY)
    assert plan_of(TINY).tables.marker.exists()
    os.truncate(plan_of(TINY).tables.results[1], 10)
    assert not plan_of(TINY).tables.marker.exists()


def test_a_queued_fit_refuses_a_key_from_before_a_config_edit():
    queued = plan_of(TINY).blocks()[0].parent.name
    with pytest.raises(InputError, match="changed while this job waited"):
        plan_of(TINY | {"trees": 999}).fit_orders(queued)


def test_a_job_refuses_orders_from_before_a_code_edit(monkeypatch):
    plan = plan_of(TINY)
    orders = Path(job.write_orders(**plan.fit_orders(plan.blocks()[0].parent.name)))
    orders.write_text(json.dumps(json.loads(orders.read_text()) | {"seal": "older"}))
    with pytest.raises(SystemExit, match="edited or upgraded"):
        run_as_job(str(orders), plan.blocks()[0], monkeypatch)
    assert not plan.blocks()[0].exists()


def test_an_audit_job_refuses_a_table_that_was_edited():
    table = Path("table.csv")
    table.write_bytes((ROOT / "examples/patients.csv").read_bytes())
    config = parse_audit({"file": str(table), "target": "readmitted"})
    plan = plan_audit(config)
    queued = plan.stage_folder("gini").name.removeprefix("gini-")
    table.write_bytes(table.read_bytes().replace(b"female", b"male", 1))
    with pytest.raises(InputError, match="changed during the audit"):
        TableSource(**plan.source.as_data()).table  # noqa: B018
    with pytest.raises(InputError, match="changed while this job waited"):
        plan_audit(config).stage_orders("gini", queued)


def double(number):
    return 2 * number


def test_a_kernel_runs_when_its_cache_is_damaged_or_full(folder, monkeypatch):
    monkeypatch.setattr(compiled, "cache_folder", lambda _: folder)
    assert compiled.kernel(double)(1) == 2
    (stored,) = folder.rglob("*.nbc")
    content = stored.read_bytes()
    code = content.index(b"\x7fELF") + 64 if b"\x7fELF" in content else len(content) // 2
    for damaged in (content[:10], content[:code] + bytes(200) + content[code + 200 :]):
        stored.write_bytes(damaged)
        anew, loaded = compiled.kernel(double), compiled.kernel(double)
        assert (anew(2), loaded(2)) == (4, 4)
        assert anew.stats.cache_misses and loaded.stats.cache_hits
    stored.unlink()
    monkeypatch.setattr(numba.core.caching.IndexDataCacheFile, "_save_data", full_disk)
    assert compiled.kernel(double)(3) == 6


def test_jobs_share_a_private_cache_when_home_is_not_writable(folder, monkeypatch):
    Path("a file").touch()
    monkeypatch.setattr(folders.tempfile, "tempdir", str(folder))
    monkeypatch.setenv("HOME", str(folder / "a file"))
    monkeypatch.delenv("XDG_CACHE_HOME", raising=False)
    spare = Path(snakemake_environment()["XDG_CACHE_HOME"])
    assert spare.parent == folder
    assert folders.spare_cache() == spare
    spare.chmod(0o777)
    assert folders.spare_cache() != spare
