"""How time and memory grow with ten times the rows, columns, levels or trees, and with threads.

python benchmarks/scaling.py
"""

import time
import tracemalloc
from typing import Any

import rfbias
from shapes import Case, continuous, mixed


def seconds(case: Case, trees: int, threads: int = 1, **options: Any) -> float:
    times = []
    for _ in range(3):
        started = time.perf_counter()
        rfbias.importance(case.X, case.y, trees=trees, threads=threads, **options)
        times.append(time.perf_counter() - started)
    return min(times)


def peak_bytes(case: Case, trees: int) -> int:
    """Compiled code allocates nothing, so NumPy's allocations are all there is."""
    tracemalloc.start()
    rfbias.importance(case.X, case.y, trees=trees)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def main() -> None:
    base = (continuous(10_000, 20, 2), 50)
    pairs = {
        "rows, 10,000 to 100,000": (base, (continuous(100_000, 20, 2), 50)),
        "columns, 20 to 200": (base, (continuous(10_000, 200, 2), 50)),
        "levels, 500 to 5000": tuple((mixed(30_000, (k,) * 3, 2), 50) for k in (500, 5000)),
        "trees, 50 to 500": (base, (base[0], 500)),
    }
    print("| ten times the | time | memory |\n|---|---|---|")
    for name, (small, large) in pairs.items():
        slower, larger = seconds(*large) / seconds(*small), peak_bytes(*large) / peak_bytes(*small)
        print(f"| {name} | {slower:.1f}x | {larger:.1f}x |", flush=True)
    big = mixed(100_000, (3, 8, 20, 50), 2)
    print(f"\nTwo threads on 100,000 mixed rows: {seconds(big, 100) / seconds(big, 100, 2):.2f}x")
    widths = (2500, 5000, 10_000, 20_000)
    times = [f"{seconds(continuous(300, k, 2), 500, measures='score'):.2f} s" for k in widths]
    print(f"The score on 300 rows, by columns: {dict(zip(widths, times, strict=True))}")


if __name__ == "__main__":
    main()
