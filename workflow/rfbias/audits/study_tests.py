"""The default audit's two tests as methods of a study, with its search for dependent rows."""

import numpy as np

from rfbias.audits.inquiry import Inquiry
from rfbias.audits.overlap import find_sets
from rfbias.audits.testing import questions
from rfbias.forest.columns import Columns, as_encoded
from rfbias.forest.settings import ForestSettings
from rfbias.inference.dependence.finding import with_found_structure
from rfbias.tables.dataset import Dataset


def related(
    dataset: Dataset, columns: Columns, settings: ForestSettings, seed: int, threads: int
) -> np.ndarray:
    return audited(as_encoded(dataset, columns), threads)["related_p"]


def adds(
    dataset: Dataset, columns: Columns, settings: ForestSettings, seed: int, threads: int
) -> dict[str, np.ndarray]:
    found = audited(as_encoded(dataset, columns), threads)
    names = {"p_value": "adds_p", "estimate": "adds", "low": "adds_low", "high": "adds_high"}
    return {quantity: found[name] for quantity, name in names.items()}


def audited(dataset: Dataset, threads: int = 1) -> dict[str, np.ndarray]:
    """In the data's order. A variable that turns out to tie the rows together gets NaN."""
    inquiry = Inquiry.of(with_found_structure(dataset)[1], 0, threads)
    found = questions(inquiry, find_sets(inquiry, {}, together={}), is_thorough=True)
    place = {name: at for at, name in enumerate(inquiry.dataset.names)}
    order = [place.get(name, -1) for name in dataset.names]
    return {name: np.append(values, np.nan)[order] for name, values in found.items()}
