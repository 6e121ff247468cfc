"""The job that computes a block of seeds for one cell, and for those that share its forests."""

import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from rfbias.errors import InputError
from rfbias.forest.settings import ForestSettings
from rfbias.measures.target_encoding import encoded
from rfbias.storage.blocks import is_stored, span_of, write_block
from rfbias.storage.keys import load
from rfbias.storage.watching import changed
from rfbias.studies.designs.base import Simulation
from rfbias.studies.doors.functions import Doors, described
from rfbias.studies.quantities import QUANTITIES, Quantities
from rfbias.studies.yardstick import with_strong_variable, yardstick_is_due

# Our own measures start without pandas, and others without Numba.
lazy from rfbias.forest.columns import make_columns
lazy from rfbias.measures.compute import compute
lazy from rfbias.studies.doors.methods import OutsideMethod

Fit = Callable[[Simulation, int, int], list[Quantities]]
"""From data, a seed and threads to what each method found."""


def fit_block(
    block: Path,
    threads: int,
    design: str,
    method: str,
    encoding: str,
    data: str,
    is_test: bool,
    is_watched: bool,
    sharing: dict[str, str],
    **settings: dict[str, Any],
) -> None:
    """`design` and `method` name code, so that no catalogue is part of a block's key.

    `sharing` has the folder and method of each other cell that is read off the same forests.
    """
    model = load(design)(**settings["parameters"])
    if model.fingerprint() != data:
        raise InputError("The design's file changed during this run. Run it again.")
    seeds, cache = span_of(block), block.parents[1]
    methods = {
        cache / folder / block.name: other
        for folder, other in sharing.items()
        if not is_stored(cache / folder, seeds)
    }
    # Written last, as it stands for them all.
    methods[block] = method
    parts: dict[Path, list[Quantities]] = {path: [] for path in methods}
    failures: dict[int, str] = {}
    with Doors() as doors:
        simulate = model.simulator(doors)
        if outside := settings["outside"]:
            function = doors.open(method, outside["source"], outside["files"])
            door = OutsideMethod(function, encoding, is_test, outside["settings"])
            door.check(simulate(seeds[0]))
            fit = _outside_fit(door)
        else:
            forest = ForestSettings(**settings["forest"])
            fit = _own_fit(list(map(load, methods.values())), forest, encoding, is_test)

        def attempt(drawn: Simulation, seed: int) -> tuple[list[Quantities], str]:
            if drawn.fault:
                return [{}] * len(methods), drawn.fault
            try:
                drawn = replace(drawn, dataset=encoded(drawn.dataset, encoding, seed))
                return fit(drawn, seed, threads), ""
            except InputError as error:
                return [{}] * len(methods), f"It {error}" if outside else str(error)
            except (ArithmeticError, ValueError) as error:
                return [{}] * len(methods), f"It raised {described(error)}"

        for seed in seeds:
            drawn = simulate(seed)
            strong = np.full((len(methods), len(drawn.levels)), np.nan)
            if not is_test and yardstick_is_due(seed):
                easy, variable = with_strong_variable(drawn, seed)
                for own, found in zip(strong, attempt(easy, seed)[0], strict=True):
                    own[variable] = found["estimate"][variable] if found else np.nan
            each, failure = attempt(drawn, seed)
            failures |= {seed: failure} if failure else {}
            for rows, found, own in zip(parts.values(), each, strong, strict=True):
                rows.append(_rows(drawn, seed, found) | {"yardstick": own})
    for path, rows in parts.items():
        if is_watched:
            doors.watch.record(path.parent)
            if edited := changed(path.parent):
                raise InputError(f"For {method}, {edited} changed during this run. Run it again.")
        columns = {name: np.concatenate([each[name] for each in rows]) for name in rows[0]}
        write_block(path, columns, failures)


def _rows(drawn: Simulation, seed: int, found: Quantities) -> dict[str, Any]:
    count = len(drawn.levels)
    lacking = np.full(count, np.nan)
    return {
        "seed": np.full(count, seed),
        "variable": drawn.dataset.names,
        "kind": drawn.dataset.kinds,
        "levels": drawn.levels,
        "relevant": drawn.relevant,
        "columns": found.get("columns", np.ones(count, int)),
        "borrows": drawn.borrows,
        "truth": lacking if drawn.truth is None else drawn.truth,
        **{name: found.get(name, lacking) for name in (*QUANTITIES, "seconds")},
    }


def _own_fit(methods: list[Any], forest: ForestSettings, encoding: str, is_test: bool) -> Fit:
    def fit(drawn: Simulation, seed: int, threads: int) -> list[Quantities]:
        started, for_others = time.perf_counter(), dict.fromkeys(methods, 0.0)
        columns = make_columns(drawn.dataset, encoding)
        found = compute(methods, drawn.dataset, columns, forest, seed, threads, for_others)
        widths = np.bincount(columns.info["variable"])
        seconds = np.full(len(widths), time.perf_counter() - started)
        return [
            (values if isinstance(values, dict) else {"p_value" if is_test else "estimate": values})
            | {"columns": widths, "seconds": seconds - for_others[method]}
            for method, values in zip(methods, found, strict=True)
        ]

    return fit


def _outside_fit(method: OutsideMethod) -> Fit:
    def fit(drawn: Simulation, seed: int, threads: int) -> list[Quantities]:
        started, found = time.perf_counter(), method(drawn, seed, threads)
        return [found | {"seconds": np.full(len(drawn.levels), time.perf_counter() - started)}]

    return fit
