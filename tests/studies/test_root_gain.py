"""The gains behind the figure that explains the bias."""

import pytest

from rfbias.studies.root_gain import root_gains

# Means of the best split's chi-square at a large node, from an independent simulation.
KNOWN = {"integer": {2: 1.0, 32: 3.9}, "factor": {2: 1.0, 32: 20.6}}


def test_root_gains_on_noise_have_their_known_means():
    found = {(row["encoding"], row["levels"]): row for row in root_gains(2, 32)}
    for encoding, means in KNOWN.items():
        for levels, mean in means.items():
            row = found[encoding, levels]
            assert row["mean"] == pytest.approx(mean, abs=4 * row["se"] + 0.05)
