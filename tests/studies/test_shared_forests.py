"""A study grows a forest once for all the measures that are read off it."""

import random
import zipfile
from pathlib import Path

import pandas as pd
import pytest
import yaml

from rfbias.forest.forest import Forest
from rfbias.storage.blocks import block_path, cover, is_stored, span_of
from running import TINY, fit, jobs, plan_of, snapshot, tabulate

pytestmark = pytest.mark.usefixtures("folder")

MEASURES = ["gini", "permutation", "ufi", "frequency"]
SEVERAL = TINY | {"importances": MEASURES}
CACHE = Path("results/levels/cache")


@pytest.mark.slow
@pytest.mark.parametrize("encoding", ["factor", "onehot", "target_crossfit"])
def test_a_measure_has_the_values_that_it_has_alone(encoding):
    config = SEVERAL | {"encodings": [encoding], "importances": [*MEASURES, "air"]}
    together = tabulate(config)
    for name in config["importances"]:
        alone = tabulate(config | {"importances": [name], "name": name})
        own = together[together["importance"] == name].reset_index(drop=True)
        pd.testing.assert_frame_equal(own, alone, check_exact=True, check_categorical=False)


def test_four_measures_grow_as_many_trees_as_one(monkeypatch):
    grow, counts = Forest.grow, []

    def counted(forest, columns, first, count, idle):
        counts[-1] += count
        return grow(forest, columns, first, count, idle)

    monkeypatch.setattr(Forest, "grow", counted)
    for config in (TINY | {"name": "one"}, SEVERAL):
        counts.append(0)
        fit(config)
    assert counts[0] == counts[1] >= 4 * 5


@pytest.mark.slow
def test_any_history_of_edits_keeps_stored_blocks_and_gives_the_same_table():
    expected = tabulate(SEVERAL | {"seeds": 9, "name": "clean"})
    for case in range(8):
        draw, name = random.Random(case), {"name": f"case{case}"}
        for _ in range(3):
            edit = {"seeds": draw.randint(2, 11), "block_size": draw.randint(1, 5)}
            config = SEVERAL | name | edit | {"importances": draw.sample(MEASURES, 2)}
            stored, planned = snapshot(Path("results"), "*.zip"), plan_of(config).blocks()
            tabulate(config)
            assert stored.items() <= snapshot(Path("results"), "*.zip").items()
            assert all(block.exists() for block in [*planned, *plan_of(config).blocks()])
        pd.testing.assert_frame_equal(tabulate(SEVERAL | name | {"seeds": 9}), expected)


@pytest.mark.slow
def test_one_job_serves_all_measures_and_makes_good_the_loss_of_any():
    Path("config.yaml").write_text(yaml.safe_dump(SEVERAL))
    assert jobs()["fit"] == 1
    assert jobs() == {}
    assert jobs("--dry-run", "--forceall")["fit"] == len(MEASURES)
    for block in CACHE.glob("factor-*/*.zip"):
        block.unlink()
        assert plan_of(SEVERAL).blocks() == [block]
        fit(SEVERAL)
        assert block.exists()


def test_blocks_that_another_cell_is_about_to_get_are_taken_over(folder):
    for span in (range(2), range(2, 3)):
        zipfile.ZipFile(block_path(folder, span), "w").close()
    assert is_stored(folder, range(1, 3)) and not is_stored(folder, range(1, 4))
    blocks = cover(folder, 9, 9, coming=[range(3), range(5, 7)])
    assert [span_of(block).stop for block in blocks] == [2, 3, 5, 7, 9]
