"""The studies in benchmarks/calibration are of the benchmarks' designs, whole."""

import numpy as np
import pytest

from calibration import audited
from rfbias.validation import read_yaml
from running import ROOT, tabulate
from suites import SUITES

CONFIGS = {p.stem: read_yaml(p) for p in sorted((ROOT / "benchmarks/calibration").glob("*.yaml"))}


@pytest.mark.parametrize("suite", SUITES)
def test_a_config_has_every_case_of_its_suite(suite):
    assert CONFIGS[suite]["case"] == list(SUITES[suite])


@pytest.mark.slow
@pytest.mark.parametrize(
    ("suite", "case"),
    [
        ("adds", "censoring by column"),
        ("adds", "missing values"),
        ("adds", "40 groups"),
        ("rows", "shuffled, with a date"),
        ("sampling", "informative weights, grouped"),
        ("sampling", "rare counts"),
        ("sampling", "late entry"),
    ],
)
def test_a_case_comes_through_the_door_unchanged(suite, case, folder):
    found = tabulate(CONFIGS[suite] | {"case": case, "seeds": 1, "tests": ["adds"]})
    expected = audited(SUITES[suite][case](np.random.default_rng([0, 2024])))["adds_p_value"]
    ours = found.set_index("variable")["p_value"].dropna()
    assert ours.to_dict() == pytest.approx(expected.to_dict(), rel=1e-3)
