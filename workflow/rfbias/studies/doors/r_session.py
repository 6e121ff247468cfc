"""One R process, which answers many calls. serve.R is its other half, and needs only base R."""

import os
import subprocess
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
import rdata

from rfbias.errors import InputError
from rfbias.storage.watching import Watch

_SERVER = Path(__file__).with_name("serve.R")


class RSession:
    """For one function, so that a method's settings of R cannot change a design's data."""

    def __init__(self, file: str, name: str, watch: Watch) -> None:
        self._function, self._watch = {"file": file, "name": name}, watch

    def __enter__(self) -> Self:
        self._folder = tempfile.TemporaryDirectory(prefix="rfbias-")
        self._message = Path(self._folder.name, "message.rds")
        self._start()
        return self

    def __exit__(self, *_: object) -> None:
        self._stop()
        self._folder.cleanup()

    def arguments(self) -> list[str]:
        return list(self._ask({}))

    def call(self, seed: int, /, *arguments: Any, **keywords: Any) -> Any:
        return self._ask({"seed": seed, "unnamed": list(arguments), "named": keywords})

    def _start(self) -> None:
        # Pipes of its own, as a user's code may print, or run a program that reads its input.
        (asked, asking), (answered, answering) = os.pipe(), os.pipe()
        ends = (asked, answering)
        command = ["Rscript", str(_SERVER), str(self._message), *(f"/dev/fd/{end}" for end in ends)]
        self._process = subprocess.Popen(command, stdin=subprocess.DEVNULL, pass_fds=ends)
        for end in ends:
            os.close(end)
        self._asking, self._answered = os.fdopen(asking, "wb", 0), os.fdopen(answered, "rb", 0)

    def _stop(self) -> int:
        """R ends when no more can be asked."""
        self._asking.close()
        self._answered.close()
        return self._process.wait()

    def _ask(self, request: dict[str, Any]) -> Any:
        rdata.write_rds(self._message, _packed(self._function | request), compression=None)
        with self._watch.on():
            self._asking.write(b"\n")
            is_answered = self._answered.readline()
        if not is_answered:
            status = self._stop()
            self._start()
            raise InputError(f"ended R, with status {status}")
        answer = rdata.read_rds(self._message, default_encoding="utf-8")
        for path, mode in answer["opened"]:
            self._watch.note(str(path), may_write=mode == "written")
        if "error" in answer:
            raise InputError(f"raised {answer['error'][0]}")
        return _unpacked(answer["value"])


def _packed(value: Any) -> dict[str, Any]:
    """As plain vectors, which mean the same in both languages."""
    if isinstance(value, pd.DataFrame):
        return _packed(dict(value.items())) | {"type": "frame"}
    if isinstance(value, Mapping):
        return _packed(list(value.values())) | {"names": np.array(list(value), str)}
    if isinstance(value, list):
        return {"type": "list", "values": list(map(_packed, value))}
    if isinstance(getattr(value, "dtype", None), pd.CategoricalDtype):
        codes, levels = value.cat.codes.to_numpy(float), np.array(value.cat.categories, str)
        kind = "ordered" if value.cat.ordered else "factor"
        return {"type": kind, "values": codes + 1, "levels": levels}
    if value is None or isinstance(value, str):
        return {"type": "plain", "values": value}
    array = np.atleast_1d(value)
    # Doubles, as R's own numbers are: its integers overflow in products.
    return {"type": "plain", "values": array if array.dtype == bool else array.astype(float)}


def _unpacked(packed: dict[str, Any]) -> Any:
    kind, values = packed["type"][0], packed["values"]
    names = None if packed.get("names") is None else list(map(str, packed["names"]))
    if kind == "null":
        return None
    if kind in ("list", "frame"):
        items = list(map(_unpacked, values))
        if kind == "list":
            return items if names is None else dict(zip(names, items, strict=True))
        return pd.DataFrame(dict(enumerate(items))).pipe(_labelled, names, packed["rows"])
    if kind in ("factor", "ordered"):
        codes = np.nan_to_num(values).astype(int) - 1
        levels = list(map(str, packed["levels"]))
        values = pd.Categorical.from_codes(codes, levels, ordered=kind == "ordered")
    elif kind == "date":
        values = pd.to_datetime(values, unit="s")
    return pd.Series(values, names)


def _labelled(frame: pd.DataFrame, names: list[str] | None, rows: Any) -> pd.DataFrame:
    frame = frame.set_axis(names, axis=1)
    return frame if rows is None else frame.set_axis(list(map(str, rows)))
