"""Nested work on threads keeps its order, its limit and its errors."""

import threading
import time

import pytest

from rfbias.threads import in_order


@pytest.mark.parametrize("threads", [2, 3])
def test_nested_work_keeps_to_the_outermost_limit(threads):
    busy, counts, lock = set(), [], threading.Lock()

    def compute(number):
        with lock:
            busy.add(number)
            counts.append(len(busy))
        time.sleep(0.002)
        with lock:
            busy.remove(number)
        return number

    def stage(first):
        return [compute(first), *in_order(compute, range(first + 1, first + 20), threads)]

    found = in_order(stage, range(0, 100, 20), threads, at_once=5)
    assert [number for part in found for number in part] == list(range(100))
    assert max(counts) == threads


def test_an_error_in_nested_work_reaches_the_caller():
    def stage(first):
        return list(in_order(lambda number: 1 / number, range(first, first + 30), 2))

    with pytest.raises(ZeroDivisionError):
        list(in_order(stage, [1, -10, 5], 2, at_once=3))
