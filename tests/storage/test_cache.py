"""Stored blocks: which ones a run uses, and that damage never passes for data."""

import itertools
import random
import zipfile

import numpy as np
import pandas as pd
import pytest

from rfbias import InputError
from rfbias.storage.blocks import block_path, cover, read_block, span_of, write_block
from running import TINY, plan_of, run_step, tabulate


def test_cover_holds_every_seed_and_computes_none_that_is_stored(tmp_path):
    for case in range(200):
        draw, folder = random.Random(case), tmp_path / str(case)
        folder.mkdir()
        stored = {range(*sorted(draw.sample(range(40), 2))) for _ in range(draw.randrange(6))}
        for block in stored:
            zipfile.ZipFile(block_path(folder, block), "w").close()
        seeds, size = draw.randint(1, 45), draw.randint(1, 12)

        blocks = list(map(span_of, cover(folder, seeds, size)))
        new = [block for block in blocks if block not in stored]
        missing = sorted(set(range(seeds)).difference(*stored))
        assert [seed for block in new for seed in block] == missing
        assert set().union(*blocks) >= set(range(seeds))
        assert all(0 < len(block) <= size for block in new)
        stops = [block.stop for block in blocks]
        assert stops == sorted(set(stops))


@pytest.mark.usefixtures("folder")
def test_overlapping_blocks_give_each_seed_once():
    config = TINY | {"seeds": 9}
    plan = plan_of(config)
    cell = plan.blocks()[0].parent
    for seeds in (range(3), range(1, 2), range(2, 5), range(7, 12)):
        run_step(plan.fit_orders(cell.name), block_path(cell, seeds))
    pd.testing.assert_frame_equal(tabulate(config), tabulate(config | {"name": "clean"}))


def test_no_changed_byte_of_a_block_passes_for_data(tmp_path):
    path = tmp_path / "block.zip"
    columns = {"value": [0.5, -1.0], "name": ["é", "b"], "flag": [True, False]}

    def read():
        return {name: values.tolist() for name, values in read_block(path).items()}

    write_block(path, {name: np.array(values) for name, values in columns.items()})
    assert read() == columns
    content, refused = path.read_bytes(), 0
    for (position, byte), bit in itertools.product(enumerate(content), (1, 16, 128)):
        path.write_bytes(content[:position] + bytes([byte ^ bit]) + content[position + 1 :])
        try:
            assert read() == columns  # the byte was the archive's, such as its date
        except InputError as error:
            assert "damaged" in str(error) and not path.exists()
            refused += 1
    assert refused > len(content)
