"""Noise of 2 to 1000 levels in the study's own designs, for the test of being related."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from designs import Design, Rng
from rfbias.studies.designs.catalogue import simulate
from rfbias.tables.dataset import Dataset
from rfbias.tables.target import Target
from rfbias.validation import read_yaml

NOISE: dict[str, dict[str, Any]] = {f"noise{k}": {"levels": k} for k in (2, 10, 100, 1000)}
NOISE["noise_continuous"] = {"kind": "numeric"}
STRONG = {"strong_a": {"effect": 3}, "strong_b": {"kind": "numeric", "effect": 1.5}}
PER_SUBJECT = {f"{name}_per_subject": {**spec, "per_subject": True} for name, spec in NOISE.items()}
PROBE = read_yaml(Path(__file__).parents[1] / "examples/test-power.yaml")["variables"]
TEN_NOISE = {"noise_factor": {"levels": 10, "copies": 5}, "noise": {"kind": "numeric", "copies": 5}}


def design(variables: dict[str, Any], rows: int = 400, **settings: Any) -> Design:
    given = {"design": "custom", "rows": rows, "variables": variables, **settings}
    return lambda rng: simulate(given, int(rng.integers(2**31))).dataset


def uneven_subjects(rng: Rng) -> Dataset:
    """40 subjects of 2 to 30 rows. Noise and target both have subject offsets and drift."""
    groups = np.repeat(np.arange(40), rng.integers(2, 31, 40))
    walks = rng.normal(size=(3, len(groups))).cumsum(axis=1)
    walks -= walks[:, groups.searchsorted(groups)]
    offsets = rng.normal(size=(3, 40))[:, groups]
    values = np.array([walks[0] + offsets[0], offsets[1] + rng.normal(size=len(groups))])
    names = ("noise_drifting", "noise_clustered")
    return Dataset(names, ("numeric",) * 2, values, Target.of(walks[2] + offsets[2]), groups)


GROUPED = design(NOISE | PER_SUBJECT, subjects=40, subject_effect=2)
WIDE = {name: {**spec, "copies": 40} for name, spec in NOISE.items()}
NOISE_DESIGNS: dict[str, Design] = {
    "noise alone": design(NOISE),
    "beside strong signal": design(NOISE | STRONG),
    "3% positives": design(NOISE | STRONG, 1000, positives=0.03),
    "regression": design(NOISE | STRONG, target="regression"),
    "three classes": design(NOISE | STRONG, target="multiclass"),
    "40 subjects of 10 rows": GROUPED,
    "the same, not declared": lambda rng: replace(GROUPED(rng), groups=None),
    "40 uneven subjects": uneven_subjects,
    "wide, 202 columns": design(WIDE | STRONG, 200),
    "power on weak factors": design(PROBE, 300),
    "pure interaction": design({"a": {}, "b": {}} | TEN_NOISE, 300, interactions={"a*b": 8}),
}
