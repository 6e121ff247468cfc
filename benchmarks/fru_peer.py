"""Best CPU seconds of fru's permutation importance. It needs Python 3.12, so it runs apart.

python fru_peer.py TABLE.csv MTRY TREES SECONDS
"""

import sys
import time

import pandas as pd
import pyfru

file, mtry, trees, seconds = sys.argv[1:]
table = pd.read_csv(file)
table = table.astype(dict.fromkeys(table.select_dtypes(exclude="number"), "category"))
y = table.pop("target")
for name, column in table.select_dtypes("category").items():
    if column.nunique() > 5:  # fru takes these as integers, and panics past 20 levels
        table[name] = column.cat.codes.astype(int)
kind = pyfru.RandomForestClassifier if y.dtype == "category" else pyfru.RandomForestRegressor
forest = kind(int(trees), int(mtry), save_forest=False, calculate_importance=True, threads=1)
times: list[float] = []
while sum(times) < float(seconds):
    started = time.process_time()
    forest.fit(table, y)
    forest.importance()
    times.append(time.process_time() - started)
print(min(times))
