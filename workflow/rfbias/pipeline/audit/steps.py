"""The jobs of an audit that compute. Each runs one stage of `analysis.audit` and stores it."""

from typing import Any

import numpy as np

from rfbias.analysis.audit import stages
from rfbias.analysis.audit.overlap import find_sets
from rfbias.analysis.audit.prediction import predictions
from rfbias.analysis.audit.subject import Subject
from rfbias.pipeline.audit.store import AuditStore
from rfbias.pipeline.blocks import read_numbers, write_block


def run_stage(
    stage: str, audit: dict[str, Any], threads: int, start: int = 0, stop: int = 0
) -> None:
    """One stage of an audit; for the tests, variables start .. stop - 1."""
    store = AuditStore.from_data(audit)
    subject = Subject.of(store.source.read().dataset, store.options, threads)
    if stage in ("sets", "gini"):
        write_block(
            store.stage(stage), find_sets(subject) if stage == "sets" else stages.gini(subject)
        )
        return
    leader = read_numbers(store.stage("sets"))["leader"]
    if stage == "scores":
        write_block(store.stage(stage), stages.scores(subject, leader))
    elif stage == "tests":
        write_block(
            store.test_block(range(start, stop)), stages.tests(subject, leader, start, stop)
        )
    else:
        tested = stages.adjust(leader, _p_values(store, subject.variables))
        score = read_numbers(store.stage("scores"))["score"]
        found = predictions(subject, leader, score, tested["p_adjusted"] <= store.options.fdr)
        write_block(store.stage(stage), tested | found)


def _p_values(store: AuditStore, variables: int) -> np.ndarray:
    p_values = np.empty(variables)
    for block in store.test_ranges(variables, variables):
        p_values[block.start : block.stop] = read_numbers(store.test_block(block))["p_value"]
    return p_values
