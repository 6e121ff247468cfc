"""How well the audit's score ranks the variables of two published designs.

python benchmarks/score.py [--seeds 400]
"""

import argparse
from typing import Any

import numpy as np

from rfbias.audits.config import AnalysisOptions
from rfbias.audits.inquiry import Inquiry
from rfbias.audits.run import run_stages
from rfbias.studies.designs.catalogue import simulate

RANKED: dict[str, dict[str, Any]] = {
    "Li et al.": {"design": "li2019"},
    "Strobl et al., r = 0.10": {"design": "strobl2007", "effect": 0.1},
}


def ranking(given: dict[str, Any], seeds: int) -> str:
    results = []
    for seed in range(seeds):
        simulation = simulate(given, seed)
        inquiry = Inquiry.of(simulation.dataset, seed)
        score = run_stages(inquiry, AnalysisOptions(), ["sets", "scores"])["score"]
        names = inquiry.dataset.names
        truly = np.isin(names, np.array(simulation.dataset.names)[simulation.relevant])
        results.append([(score[truly, None] > score[~truly]).mean(), truly[score.argmax()]])
    (auc, first), errors = np.mean(results, axis=0), np.std(results, axis=0) / seeds**0.5
    return f"AUC {auc:.3f} (SE {errors[0]:.3f}), true first {first:.3f} (SE {errors[1]:.3f})"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=400)
    seeds = parser.parse_args().seeds
    for name, ranked in RANKED.items():
        print(f"{name}: {ranking(ranked, seeds)}", flush=True)


if __name__ == "__main__":
    main()
