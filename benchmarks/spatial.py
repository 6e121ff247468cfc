"""The time of an audit of many places: found, declared, and taken as independent.

python benchmarks/spatial.py PLACES
"""

import sys
import time

import numpy as np
import pandas as pd

import rfbias
from dependent_rows import maps


def timed(count: int) -> None:
    rng = np.random.default_rng(0)
    data = maps(rng, rng.random((2, count)))
    X, y = pd.DataFrame(data.values.T, columns=data.names), data.target.values
    rfbias.audit(X[:200], y[:200], trees=20)
    for options in ({}, {"coords": ["easting", "northing"]}, {"independent": True}):
        start, found = time.perf_counter(), rfbias.audit(X, y, threads=2, **options).variables
        mattering = found.index[found["verdict"] == "matters"].tolist()
        print(f"{options}: {time.perf_counter() - start:.0f} s; {mattering} matter", flush=True)


if __name__ == "__main__":
    timed(int(sys.argv[1]))
