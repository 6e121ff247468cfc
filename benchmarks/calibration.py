"""False alarms and power of the audit's test, and how well its score ranks, by simulation.

python benchmarks/calibration.py [--seeds 400] [--only TEXT]
"""

import argparse
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from rfbias.audits.config import AnalysisOptions
from rfbias.audits.run import run_stages
from rfbias.streams import stream
from rfbias.studies.designs.catalogue import simulate
from rfbias.tables.dataset import Dataset
from rfbias.tables.target import Target
from rfbias.validation import read_yaml

LEVEL = 0.05
REFITS = 199
"""Enough for the 5% level, and quick."""

NOISE: dict[str, dict[str, Any]] = {f"noise_{k}": {"levels": k} for k in (2, 10, 100, 1000)}
NOISE["noise_continuous"] = {"kind": "numeric"}
STRONG = {"strong_a": {"effect": 3}, "strong_b": {"kind": "numeric", "effect": 1.5}}
PER_SUBJECT = {f"{name}_per_subject": {**spec, "per_subject": True} for name, spec in NOISE.items()}
PROBE = read_yaml(Path(__file__).parents[1] / "examples/test-power.yaml")["variables"]
TEN_NOISE = {"noise_factor": {"levels": 10, "copies": 5}, "noise": {"kind": "numeric", "copies": 5}}
Draw = Callable[[int], Dataset]


def design(variables: dict[str, Any], rows: int = 400, **settings: Any) -> Draw:
    given = {"design": "custom", "rows": rows, "variables": variables, **settings}
    return lambda seed: simulate(given, seed).dataset


def uneven_subjects(seed: int) -> Dataset:
    """40 subjects of 2 to 30 rows. Noise and target both have subject offsets and drift."""
    rng = stream(seed, "uneven subjects")
    groups = np.repeat(np.arange(40), rng.integers(2, 31, 40))
    walks = rng.normal(size=(3, len(groups))).cumsum(axis=1)
    walks -= walks[:, groups.searchsorted(groups)]
    offsets = rng.normal(size=(3, 40))[:, groups]
    values = np.array([walks[0] + offsets[0], offsets[1] + rng.normal(size=len(groups))])
    names = ("noise_drifting", "noise_clustered")
    return Dataset(names, ("numeric",) * 2, values, Target.of(walks[2] + offsets[2]), groups)


GROUPED = design(NOISE | PER_SUBJECT, subjects=40, subject_effect=2)
WIDE = {name: {**spec, "copies": 40} for name, spec in NOISE.items()}
TESTED: dict[str, Draw] = {
    "noise alone": design(NOISE),
    "beside strong signal": design(NOISE | STRONG),
    "3% positives": design(NOISE | STRONG, 1000, positives=0.03),
    "regression": design(NOISE | STRONG, target="regression"),
    "three classes": design(NOISE | STRONG, target="multiclass"),
    "40 subjects of 10 rows": GROUPED,
    "the same, not declared": lambda seed: replace(GROUPED(seed), groups=None),
    "40 uneven subjects": uneven_subjects,
    "wide, 202 columns": design(WIDE | STRONG, 200),
    "power on weak factors": design(PROBE, 300),
    "pure interaction": design({"a": {}, "b": {}} | TEN_NOISE, 300, interactions={"a*b": 8}),
}
RANKED: dict[str, dict[str, Any]] = {
    "Li et al.": {"design": "li2019"},
    "Strobl et al., r = 0.10": {"design": "strobl2007", "effect": 0.1},
}


def rejections(draw: Draw, seeds: int) -> str:
    hits: dict[str, list[bool]] = {}
    for seed in range(seeds):
        options = AnalysisOptions(seed=seed, refits=REFITS)
        names, found = run_stages(draw(seed), options, names=["sets", "tests"])
        for name, p_value in zip(names, found["p_of_leader"][found["leader"]], strict=True):
            is_copy = len(names) > len(NOISE | PER_SUBJECT) and "_" in name
            hits.setdefault(name.rpartition("_")[0] if is_copy else name, []).append(
                p_value <= LEVEL
            )
    return ", ".join(f"{name} {np.mean(hits[name]):.3f}" for name in sorted(hits))


def ranking(given: dict[str, Any], seeds: int) -> str:
    results = []
    for seed in range(seeds):
        simulation = simulate(given, seed)
        options = AnalysisOptions(seed=seed)
        names, found = run_stages(simulation.dataset, options, names=["sets", "scores"])
        score = found["score"]
        truly = np.isin(names, np.array(simulation.dataset.names)[simulation.relevant])
        results.append([(score[truly, None] > score[~truly]).mean(), truly[score.argmax()]])
    (auc, first), errors = np.mean(results, axis=0), np.std(results, axis=0) / seeds**0.5
    return f"AUC {auc:.3f} (SE {errors[0]:.3f}), true first {first:.3f} (SE {errors[1]:.3f})"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=400)
    parser.add_argument("--only", default="")
    given = parser.parse_args()
    for name, ranked in RANKED.items():
        if given.only in name:
            print(f"{name}: {ranking(ranked, given.seeds)}", flush=True)
    for name, draw in TESTED.items():
        if given.only in name:
            print(f"{name}: {rejections(draw, given.seeds)}", flush=True)


if __name__ == "__main__":
    main()
