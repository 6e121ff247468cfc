"""What planning needs to know of a table, and the columns that the user's sets stand for."""

import hashlib
from dataclasses import asdict
from fnmatch import fnmatchcase
from typing import Any

import numpy as np

from rfbias.audits.checks.follow_up import refuse_unsettled_follow_up
from rfbias.audits.source import TableSource
from rfbias.errors import InputError
from rfbias.storage.keys import digest
from rfbias.tables.dataset import Dataset
from rfbias.tables.reading.names import find_column
from rfbias.tables.table import Table

Sets = dict[str, list[str]]


def outline(source: TableSource, together: Sets) -> dict[str, Any]:
    refuse_unsettled_follow_up(source.table, source.options.task)
    data = source.table.dataset
    return {
        "target": source.table.target_name,
        "together": exact_sets(together, source.table),
        "shape": asdict(data.shape),
        "data": fingerprint(data),
    }


def fingerprint(data: Dataset) -> str:
    """Of all that an audit's results depend on."""
    arrays = (
        *(data.values, data.target.values, data.target.times),
        *(data.target.weights, data.target.exposure, data.target.entry),
        *(data.groups, data.time, data.places, *data.prefixes.values(), *data.groupings.values()),
    )
    hashes = [
        None if x is None else hashlib.sha256(np.ascontiguousarray(x).data).hexdigest()
        for x in arrays
    ]
    said = [data.independent, data.adjusted, data.dates, data.signs, list(data.prefixes)]
    return digest([data.names, data.kinds, data.target.kind, hashes, said])


def exact_sets(declared: Sets, table: Table) -> Sets:
    """Resolve letter case and patterns such as `region_*`, and keep the columns that are used."""
    names, used = (
        [column.name for column in table.columns],
        set(table.dataset.names) - set(table.dataset.adjusted),
    )
    known = set(names)
    owner: dict[str, str] = {}
    for label, wanted in declared.items():
        for entry in wanted:
            matches = (
                [entry] if entry in known else [name for name in names if fnmatchcase(name, entry)]
            )
            if not matches and entry.isdecimal():
                raise InputError(f"--together takes column names, and there is no {entry!r}.")
            for name in matches or [names[find_column(entry, names, "--together")]]:
                if owner.setdefault(name, label) != label:
                    raise InputError(
                        f"{name!r} is in both {owner[name]!r} and {label!r} (--together)."
                    )
    together: dict[str, list[str]] = {}
    for name in sorted(used & set(owner)):
        together.setdefault(owner[name], []).append(name)
    return together
