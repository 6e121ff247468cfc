"""A few seeds of the benchmarks' designs, without a study's jobs."""

import numpy as np
import pandas as pd

from rfbias.audits.config import AnalysisOptions
from rfbias.audits.inquiry import Inquiry
from rfbias.audits.run import run_stages
from rfbias.audits.verdicts import p_values_of
from rfbias.inference.dependence.finding import with_found_structure


def audited(dataset):
    """Each column's p-values, as a default audit gives them."""
    inquiry, options = Inquiry.of(with_found_structure(dataset)[1], 0), AnalysisOptions()
    found = run_stages(inquiry, options, ["sets", "questions"])
    return p_values_of(pd.DataFrame(found, inquiry.dataset.names).assign(set=""), options, "")


def hits(design, seeds):
    """Whether each p-value is within the level, by seed and column."""
    tables = [audited(design(np.random.default_rng([seed, 2024]))) for seed in range(seeds)]
    return pd.concat(tables, keys=range(seeds), names=["seed", "column"]) <= 0.05


def is_named(found, prefixes):
    return np.array([name.startswith(prefixes) for name in found.index.get_level_values(-1)])
